import fc from "fast-check";
import { expect, test } from "vitest";
import { PROTOCOL_VERSION, parseReply, skippedRun } from "../../src/trace/protocol.ts";

const SEEDED = { seed: 1, numRuns: 400 };
const run = skippedRun({ framework: "pytorch", path: "net.py", name: "Net" }, { kind: "stopped", reason: "a reason" });
const line = JSON.stringify({ version: PROTOCOL_VERSION, id: 7, run });

test("no line makes the parser of replies throw", () => {
  const cut = fc.tuple(fc.nat(line.length), fc.nat(line.length), fc.string());
  const spliced = cut.map(([start, end, text]) => line.slice(0, start) + text + line.slice(end));
  const lines = fc.oneof(fc.fullUnicodeString(), fc.json(), spliced);
  const deep = `${"[".repeat(200_000)}${"]".repeat(200_000)}`;
  const examples: [string][] = [[deep], [line.replace('"name"', `"args":{"x":{"value":${deep}}},"name"`)]];
  const property = fc.property(lines, (text) => {
    const reply = parseReply(text);
    expect(reply === undefined || Number.isInteger(reply.id)).toBe(true);
  });
  fc.assert(property, { ...SEEDED, examples });
});

test("a reply with any value in any field still answers its job, with a run or a fault", () => {
  const keys = fc.constantFrom("run", ...Object.keys(run), ...Object.keys(run.traces[0] ?? {}));
  const property = fc.property(keys, fc.jsonValue(), (key, value) => {
    const reply = parseReply(
      JSON.stringify(JSON.parse(line), (name, old) => (name === key && old !== value ? value : old)),
    );
    expect(reply?.id).toBe(7);
    expect(reply?.run ?? reply?.fault).toBeDefined();
  });
  fc.assert(property, SEEDED);
});
