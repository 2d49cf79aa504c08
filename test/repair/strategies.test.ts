import { beforeAll, describe, expect, it } from "vitest";
import type { Report } from "../../src/finding/report.ts";
import { calledWith, edited, net, patchIn, reviewOf } from "../support/models.ts";

const CNN = net(
  `self.conv = nn.Conv2d(3, 4, 3, padding=1)
   self.norm = nn.BatchNorm2d(4)
   self.head = nn.Linear(4 * 16 * 16, 10)`,
  `x = F.max_pool2d(self.norm(self.conv(x)), 2)
   return self.head(x.flatten(1))`,
);
const RNN = net(
  `self.embed = nn.Embedding(50, 6)
   self.rnn = nn.GRU(6, hidden, batch_first=True)
   self.head = nn.Linear(hidden, 5)`,
  `out, _ = self.rnn(self.embed(x))
   return self.head(out.mean(dim=1))`,
  { parameters: "hidden=10" },
);
const BLOCK = net(
  "self.stem = nn.Conv2d(3, 4, 1)\nself.conv = nn.Conv2d(4, 4, 3, padding=1)",
  "x = self.stem(x)\nx = self.conv(x) + x\nreturn x.mean(dim=(1, 2, 3))",
);
const TEXT_CNN = net(
  "self.embed = nn.Embedding(50, 6)\nself.conv = nn.Conv1d(6, 10, 3)",
  "x = self.embed(x).permute(0, 2, 1)\nreturn self.conv(x).amax(dim=2)",
);
const MLP = net(
  "self.first = nn.Linear(6, width // 2)\nself.last = nn.Linear(width // 2, 5)",
  "return self.last(self.first(x))",
  { parameters: "width=24" },
);

const SCRIPT =
  net("self.head = nn.Linear(6, 5)", "return self.head(x)") +
  calledWith("torch.randn(4, 6)", "F.cross_entropy(out, torch.randint(5, (4,))).backward()");

/** The model, the change, and the lines that the patch must write. */
const REPAIRS: Record<string, [string, [string, string][], ...string[]]> = {
  carries_a_width_through_every_consumer: [
    CNN,
    [["(3, 4, 3", "(3, 6, 3"]],
    "self.norm = nn.BatchNorm2d(6)",
    "self.head = nn.Linear(6 * 16 * 16, 10)",
  ],
  carries_a_pool_to_both_sides: [CNN, [["), 2)", "), 4)"]], "self.head = nn.Linear(4 * 8 * 8, 10)"],
  pads_a_larger_kernel: [CNN, [["4, 3, padding", "4, 5, padding"]], "self.conv = nn.Conv2d(3, 4, 5, padding=2)"],
  doubles_a_name: [
    RNN,
    [["batch_first=True", "batch_first=True, bidirectional=True"]],
    "self.head = nn.Linear(2 * hidden, 5)",
  ],
  undoes_a_wrong_axis: [RNN, [["mean(dim=1)", "mean(dim=2)"]], "return self.head(out.mean(dim=1))"],
  unpacks_a_pair: [RNN, [["out, _ =", "out ="]], "out, _ = self.rnn(self.embed(x))"],
  projects_a_shortcut: [
    BLOCK,
    [["Conv2d(4, 4, 3,", "Conv2d(4, 8, 3, stride=2,"]],
    "self.shortcut = nn.Conv2d(4, 8, 1, stride=2, bias=False)",
    "x = self.conv(x) + self.shortcut(x)",
  ],
  mends_a_new_transpose: [TEXT_CNN, [["permute(0, 2, 1)", "transpose(0, 1)"]], "x = self.embed(x).transpose(1, 2)"],
  reshapes_what_view_cannot: [
    TEXT_CNN,
    [["self.conv(x).amax", "self.conv(x.view(len(x), -1).view(x.shape)).amax"]],
    "return self.conv(x.reshape(len(x), -1).view(x.shape)).amax(dim=2)",
  ],
  divides_whole_numbers: [MLP, [["6, width // 2", "6, width / 2"]], "self.first = nn.Linear(6, width // 2)"],
  mends_the_reshape_and_not_the_widths: [
    net(
      "self.seed = nn.Linear(5, wide * 4)\nself.up = nn.Conv1d(wide, narrow, 1)",
      "return self.up(self.seed(x).view(-1, 24, 4))",
      { parameters: "wide=24, narrow=12" },
    ),
    [["-1, 24, 4", "-1, 12, 4"]],
    "return self.up(self.seed(x).view(-1, 24, 4))",
  ],
  follows_a_pixel_shuffle: [
    net(
      "self.expand = nn.Conv2d(3, 5 * 4, 1)\nself.shuffle = nn.PixelShuffle(scale)\nself.out = nn.Conv2d(5, 3, 1)",
      "return self.out(self.shuffle(self.expand(x))).mean(dim=(2, 3))",
      { parameters: "scale=2" },
    ),
    [["scale=2", "scale=3"]],
    "self.expand = nn.Conv2d(3, 5 * scale**2, 1)",
  ],
  tells_the_sides_of_a_square_layer: [
    net("self.first = nn.Linear(6, 12)\nself.last = nn.Linear(12, 12)", "return self.last(self.first(x))"),
    [["(6, 12)", "(6, 14)"]],
    "self.last = nn.Linear(14, 12)",
  ],
  frees_a_fixed_batch: [CNN, [["x.flatten(1)", "x.view(1, -1)"]], "return self.head(x.view(x.size(0), -1))"],
  drops_a_softmax_layer: [
    SCRIPT,
    [
      ["Linear(6, 5)", "Linear(6, 5)\n        self.act = nn.Softmax(1)"],
      ["return self.head(x)", "return self.act(self.head(x))"],
    ],
    "return self.head(x)",
  ],
  gives_the_loss_what_a_softmax_got: [
    SCRIPT,
    [["F.cross_entropy(out,", "shares = out.softmax(1)\n    F.cross_entropy(shares,"]],
    "F.cross_entropy(out, torch.randint(5, (4,))).backward()",
  ],
  leaves_a_generated_file: [
    `# This file was automatically generated. Do not edit.\n${CNN}`,
    [["(3, 4, 3", "(3, 6, 3"]],
  ],
};

describe("repair by rules", () => {
  const rows = Object.entries(REPAIRS);
  const reports = new Map<string, Report>();

  beforeAll(async () => {
    for (const group of [rows.slice(0, 9), rows.slice(9)]) {
      const base = Object.fromEntries(group.map(([name, [model]]) => [`${name}.py`, model]));
      const head = Object.fromEntries(group.map(([name, [model, change]]) => [`${name}.py`, edited(model, ...change)]));
      const report = await reviewOf(base, head);
      for (const [name] of group) reports.set(name, report);
    }
  });

  it.each(rows)("%s", (name, [, , ...lines]) => {
    const report = reports.get(name) as Report;
    expect(
      report.findings.filter(({ cause, severity }) => cause.path === `${name}.py` && severity !== "note"),
    ).toHaveLength(1);
    expect(patchIn(report, `${name}.py`)).toEqual(lines);
  });
});

it("does not mend one model by breaking another that shares its constant", async () => {
  const user = (width: string) =>
    `from sizes import HEAD\n${net(`self.first = nn.Linear(6, ${width})\nself.last = nn.Linear(HEAD, 5)`, "return self.last(self.first(x))")}`;
  const report = await reviewOf(
    { "sizes.py": "HEAD = 12\n", "one.py": user("12"), "two.py": user("12") },
    { "one.py": user("24") },
  );
  expect(report.findings[0]?.fix?.edits.map(({ path, after }) => `${path}: ${after[0]?.trim()}`)).toEqual([
    "one.py: self.last = nn.Linear(2 * HEAD, 5)",
  ]);
});
