/** The body of a pytest test that varies a call as a law did. `model`, `first` and `run` stand before it. */
import type { Observation } from "../schema/observations.ts";
import { literal } from "./expressions.ts";

export type Varied = NonNullable<Observation["varied"]>;

const close = (a: string, b: string): string => `assert (${a} - ${b}).abs().max() <= 1e-4 * ${b}.abs().max()`;

function altering(axis: number, index: number): string[] {
  return [
    "other = first.clone()",
    `part = other.select(${axis}, ${index})`,
    "part.copy_(torch.randn_like(part) if part.is_floating_point() else (part + 1) % (first.max() + 1))",
  ];
}

function inPieces({ lengths, flags, state, part = 0, offset, windows }: Extract<Varied, { kind: "pieces" }>): string[] {
  const carried = part === 0 ? "tuple(parts[1:])" : `parts[${part}]`;
  return [
    ...windows.flatMap((name) => setting(name, 3)),
    `first = first[:, :${lengths.reduce((sum, length) => sum + length)}]`,
    `whole = main(run(copy.deepcopy(model), first${offset ? `, ${offset}=0` : ""}))`,
    `given, seen = ${literal(Object.fromEntries(flags.map((name) => [name, true])))}, 0`,
    "pieces = []",
    `for piece in first.split(${literal(lengths)}, 1):`,
    `    result = run(model, piece, **given${offset ? `, ${offset}=seen` : ""})`,
    "    pieces.append(main(result))",
    "    seen += piece.shape[1]",
    ...(state
      ? [
          "    parts = list(result.values()) if isinstance(result, dict) else result",
          `    given[${literal(state)}] = ${carried}`,
        ]
      : []),
    "is_by_position = whole.dim() > 2 and whole.shape[1] == seen",
    "joined = torch.cat(pieces, 1) if is_by_position else pieces[-1]",
    close("joined", "whole"),
  ];
}

function setting(name: string, value: unknown): string[] {
  return [
    "for layer in model.modules():",
    `    if ${literal(name)} in vars(layer):`,
    `        setattr(layer, ${literal(name)}, ${literal(value)})`,
  ];
}

export function lawLines(varied: Varied): string[] {
  const plain = "plain = main(run(model, first))";
  switch (varied.kind) {
    case "twice":
      return [plain, close("main(run(model, first))", "plain")];
    case "slice": {
      const { axis, index, outputAxis, kept } = varied;
      const part = kept === "others" ? "[1:]" : `.narrow(${outputAxis}, 0, ${index})`;
      const seeded = (name: string, input: string) => [
        "torch.manual_seed(0)",
        `${name} = main(run(model, ${input}))${part}`,
      ];
      return [
        ...altering(axis, index),
        ...seeded("plain", "first"),
        ...seeded("altered", "other"),
        close("altered", "plain"),
      ];
    }
    case "pieces":
      return inPieces(varied);
    case "switch":
      return [
        ...setting(varied.name, true),
        plain,
        ...setting(varied.name, false),
        close("main(run(model, first))", "plain"),
      ];
    case "padded": {
      const { name, mask, dtype, position } = varied;
      const masked = (input: string): string => `main(run(model, ${input}, **mask))[-1]`;
      return [
        `mask = {${literal(name)}: torch.tensor(${literal(mask)}, dtype=getattr(torch, ${literal(dtype)}))}`,
        ...altering(1, position),
        `plain, altered = ${masked("first")}, ${masked("other")}`,
        `kept = torch.arange(len(plain)) != ${position} if plain.shape[:1] == first.shape[1:2] else ...`,
        close("altered[kept]", "plain[kept]"),
      ];
    }
    case "input": {
      const name = literal(varied.name);
      return [plain, `assert not torch.equal(main(run(model, first, **{${name}: named[${name}].roll(1, 0)})), plain)`];
    }
    case "order":
      return [
        plain,
        `moved = main(run(model, first.roll(1, ${varied.axis})))`,
        `assert not torch.allclose(moved, plain${varied.follows ? `.roll(1, ${varied.axis})` : ""}, atol=1e-5)`,
      ];
  }
}
