import fc from "fast-check";
import { expect, it } from "vitest";
import { edited, net, reviewOf, verdictsIn } from "../support/models.ts";

const MODEL = net(
  "self.first = nn.Linear(6, 12)\nself.last = nn.Linear(12, 5)",
  "hidden = self.first(x).relu()\nreturn self.last(hidden)",
);

/** The same program under other names, laid out otherwise, and further down its file. */
const disguises = fc
  .record({
    names: fc.shuffledSubarray(["enc", "proj_2", "größe", "h", "stage", "out_"], { minLength: 3, maxLength: 3 }),
    indent: fc.constantFrom("  ", "\t", "    "),
    comma: fc.constantFrom(",", ", ", " ,  "),
    above: fc.constantFrom("", "# A note.\n\n", "def helper():\n    return 1\n\n\n"),
  })
  .map(({ names, indent, comma, above }) => (text: string) => {
    const renamed = ["first", "last", "hidden"].reduce(
      (result, old, index) => result.replaceAll(old, names[index] ?? old),
      text,
    );
    return (above + renamed).replaceAll("    ", indent).replaceAll(", ", comma);
  });

it("gives the same verdict however the code is named and laid out", async () => {
  const samples = fc.sample(disguises, { seed: 7, numRuns: 3 });
  const broken = edited(MODEL, ["(6, 12)", "(6, 14)"]);
  const files = (bad: string, good: string) =>
    Object.fromEntries(
      samples.flatMap((disguise, index) => [
        [`bad${index}.py`, disguise(bad)],
        [`good${index}.py`, disguise(good)],
      ]),
    );
  const report = await reviewOf(files(MODEL, MODEL), files(broken, edited(broken, ["(12, 5)", "(14, 5)"])));
  for (const [index, disguise] of samples.entries()) {
    const cause = disguise("self.first = nn.Linear(6, 14)").split("\n").at(-1);
    expect(verdictsIn(report, `bad${index}.py`)).toEqual([`error shape-mismatch: ${cause}`, "Net failed"]);
    expect(verdictsIn(report, `good${index}.py`)).toEqual(["Net passed"]);
  }
});
