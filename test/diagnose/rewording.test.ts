import { expect, it, vi } from "vitest";
import * as z from "zod";
import type { Report } from "../../src/finding/report.ts";
import { calledWith, edited, net, reviewOf } from "../support/models.ts";
import { IN_MODELS, IN_STEPS, edited as sample } from "../training/changes.ts";

const runner = vi.hoisted(() => ({ rewords: false, reworded: new Set<string>() }));

/** Replaces every field that the schema marks as prose, wherever it stands in a reply. */
function reworded(schema: z.ZodType, value: unknown, key = ""): unknown {
  if (value === undefined || value === null) return value;
  if (schema.meta()?.prose) {
    runner.reworded.add(key);
    return "other words";
  }
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return reworded(schema.unwrap(), value, key);
  if (schema instanceof z.ZodArray) return value.map((item) => reworded(schema.element, item, key));
  if (!(schema instanceof z.ZodObject)) return value;
  const fields = Object.entries(value).map(([name, field]) => [
    name,
    reworded(schema.shape[name] ?? z.any(), field, name),
  ]);
  return Object.fromEntries(fields);
}

vi.mock("../../src/trace/protocol.ts", async (original) => {
  const protocol = await original();
  const { answer } = await import("../../src/trace/schema/replies.ts");
  const parseReply = (line) =>
    runner.rewords ? reworded(answer, protocol.parseReply(line)) : protocol.parseReply(line);
  return { ...protocol, parseReply };
});

const MLP = net("self.first = nn.Linear(6, 12)\nself.last = nn.Linear(12, 5)", "return self.last(self.first(x))");
const BROKEN = edited(MLP, ["(12, 5)", "(14, 5)"]) + calledWith("torch.rand(4, 6)");
const SCORER = net("self.head = nn.Linear(6, 1)", "return self.head(x)[:, 0]");
const GRU = net("self.rnn = nn.GRU(6, 10, batch_first=True)", "out, _ = self.rnn(x)\nreturn out.mean(dim=1)");
const SAMPLES = [...IN_STEPS.slice(0, 3), ...IN_MODELS.slice(-1)];

/** Each turns on something that an error, a skip or a call's name says. */
const FILES = {
  "wider.py": [MLP, edited(MLP, ["(6, 12)", "(6, 14)"])],
  "failed_before.py": [BROKEN, edited(BROKEN, ["self.first(x)", "self.first(x).relu()"])],
  "lacking.py": [MLP, `import absent\n${edited(MLP, ["self.first(x)", "absent.fuse(self.first(x))"])}`],
  "sparse.py": [MLP, edited(MLP, ["self.first(x)", "self.first(x.coalesce().to_dense())"])],
  "one_sample.py": [SCORER, edited(SCORER, ["[:, 0]", ".squeeze()"])],
  "pair.py": [GRU, edited(GRU, ["out, _", "out"])],
  ...Object.fromEntries(SAMPLES.map(({ name, base, broken }) => [`${name}.py`, [base, sample(base, broken)]])),
};

const decisionsIn = ({ findings, models }: Report) => ({
  findings: findings.map(({ rule, severity, cause, symptom, fix }) => ({ rule, severity, cause, symptom, fix })),
  models: models.map(({ name, path, status }) => ({ name, path, status })),
});

it("decides the same when every message of the runner is reworded", async () => {
  const side = (index: number) =>
    Object.fromEntries(Object.entries(FILES).map(([path, texts]) => [path, texts[index]]));
  const plain = await reviewOf(side(0), side(1));
  runner.rewords = true;
  const other = await reviewOf(side(0), side(1));

  expect(plain.findings.filter(({ fix }) => fix)).toHaveLength(7);
  expect(other.findings.map(({ message }) => message).join()).toContain("other words");
  expect([...runner.reworded]).toEqual(expect.arrayContaining(["message", "reason", "source"]));
  expect(decisionsIn(other)).toEqual(decisionsIn(plain));
});
