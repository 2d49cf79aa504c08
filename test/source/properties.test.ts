import fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdits } from "../../src/source/edits.ts";
import { editsBetween, hunksBetween, lineInBase, reversed, splitLines } from "../../src/source/hunks.ts";
import { sourceText } from "../../src/source/source-text.ts";
import { decodeText } from "../../src/source/text.ts";
import { notebookOf } from "../support/notebook.ts";

fc.configureGlobal({ seed: 20_261_225, numRuns: 400 });

const line = fc.constantFrom("", "", "a = 1", "b = 2", "\tc = 'é'", 'd = "\\n"', "e()  # ü");
const lines = fc.array(line, { maxLength: 12 });
const textOf = (texts: string[], ending = "\n"): string => texts.map((text) => text + ending).join("");

test("hunks turn one text into the other, and map every line that they leave", () => {
  fc.assert(
    fc.property(lines, lines, (before, after) => {
      const hunks = hunksBetween(textOf(before), textOf(after));
      const rebuilt = hunks.reduceRight(
        (result, { baseStart, baseCount, headStart, headCount }) =>
          result.toSpliced(baseStart - 1, baseCount, ...after.slice(headStart - 1, headStart - 1 + headCount)),
        before,
      );
      expect(rebuilt).toEqual(after);
      for (const [index, text] of after.entries()) {
        const old = lineInBase(hunks, index + 1);
        if (old) expect([before[old - 1], lineInBase(reversed(hunks), old)]).toEqual([text, index + 1]);
      }
    }),
  );
});

test("edits between two texts give the second, in the first one's encoding and line endings", () => {
  const encoders: ((text: string) => Buffer)[] = [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text}`),
    (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    (text) => Buffer.from(text, "latin1"),
  ];
  const saving = fc.tuple(fc.constantFrom(...encoders), fc.constantFrom("\n", "\r\n", "\r"));
  fc.assert(
    fc.property(lines, lines, saving, (before, after, [encode, ending]) => {
      const saved = (texts: string[]): Buffer => encode(textOf([...texts, "# é"], ending));
      const edits = editsBetween("a.py", decodeText(saved(before)), decodeText(saved(after)));
      expect(applyEdits(saved(before), edits)).toEqual(saved(after));
    }),
  );
});

test("an edit of one line touches no other byte, whatever the file holds", () => {
  const junk = fc
    .uint8Array({ maxLength: 40 })
    .map((bytes) => Buffer.concat([Buffer.from("#"), bytes, Buffer.from("#")]));
  fc.assert(
    fc.property(junk, junk, (above, below) => {
      const saved = (middle: string): Buffer => Buffer.concat([above, Buffer.from(`\n${middle}\r\n`), below]);
      const number = splitLines(decodeText(saved("width = 64"))).indexOf("width = 64") + 1;
      const edit = { path: "a.py", line: number, endLine: number, before: ["width = 64"], after: ["width = 128"] };
      expect(applyEdits(saved("width = 64"), [edit])).toEqual(saved("width = 128"));
    }),
  );
});

test("an edit of a notebook's view gives the file that Jupyter would have saved", () => {
  const code = fc.array(fc.constantFrom("a = 1", "b = 'é'", 'c = "\\n"', "d()"), { minLength: 1, maxLength: 6 });
  const layout = fc.record({ stringSources: fc.boolean(), indent: fc.constantFrom(0, 1, 4) });
  fc.assert(
    fc.property(code, code, layout, (before, after, options) => {
      const saved = (cell: string[]): Buffer =>
        Buffer.from(notebookOf(["%pip install é\nfirst", cell.join("\n"), "last"], { ...options, outputs: ["é\n"] }));
      const view = splitLines(sourceText("a.ipynb", saved(before)) ?? "");
      const first = view.indexOf(before[0] ?? "") + 1;
      const edit = { path: "a.ipynb", line: first, endLine: first + before.length - 1, before, after };
      expect(applyEdits(saved(before), [edit]).toString()).toBe(saved(after).toString());
    }),
  );
});

test("reading never throws, on any bytes or on a damaged notebook", () => {
  const whole = notebookOf(["import torch\n%time x = 'é'", "  indented"]);
  fc.assert(
    fc.property(fc.uint8Array(), fc.nat(whole.length), fc.string({ maxLength: 3 }), (bytes, at, text) => {
      expect(sourceText("a.py", Buffer.from(bytes))).not.toContain("\r");
      expect(() => sourceText("a.ipynb", Buffer.from(bytes))).not.toThrow();
      expect(() => sourceText("a.ipynb", Buffer.from(whole.slice(0, at) + text + whole.slice(at + 1)))).not.toThrow();
    }),
  );
});

test("a file whose every line moved is one hunk, not a search without end", () => {
  const numbered = Array.from({ length: 30_000 }, (_, index) => `line ${index}`);
  expect(hunksBetween(textOf(numbered), textOf(numbered.toReversed()))).toEqual([
    { baseStart: 1, baseCount: 30_000, headStart: 1, headCount: 30_000 },
  ]);
});
