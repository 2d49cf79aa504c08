import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withDataUsers } from "../../src/select/data-users.ts";
import { net } from "../daemon/residents.ts";
import { changeOf } from "../support/change.ts";
import { check, dgrHook } from "../support/command.ts";
import { notebookOf } from "../support/notebook.ts";
import { type Files, TestRepository, temporaryFolder } from "../support/repository.ts";

const CLASSES = [..."abcdefgh"].map((name) => `${name}\n`).join("");
const counting = (path: string, prologue = ""): string => net(`len(open(${path}).readlines())`, prologue);

test.each<[string, string, Files]>([
  ["by the model", "classes.txt", { "net.py": counting('"classes.txt"') }],
  [
    "in parts, by the model and its configuration",
    "labels/birds.names",
    {
      "net.py": counting(
        `f"{CONFIG['root']}/{CONFIG['set']}.names"`,
        'import yaml; CONFIG = yaml.safe_load(open("config.yaml"))',
      ),
      "config.yaml": "root: labels\nset: birds\n",
    },
  ],
  [
    "only by a configuration file",
    "vocabulary",
    {
      "net.py": counting('CONFIG["words"]', 'import json; CONFIG = json.load(open("config.json"))'),
      "config.json": '{"words": "vocabulary"}\n',
    },
  ],
])("a line added to a data file that is named %s is the cause of the error", async (_, path, files) => {
  const { root } = TestRepository.create({ ...files, [path]: CLASSES }, { [path]: CLASSES.replace("c\n", "c\nnew\n") });
  const { status, report } = await check(root);
  const errors = report.findings.filter(({ severity }) => severity === "error");
  expect([status, errors]).toMatchObject([1, [{ rule: "shape-mismatch", cause: { path, line: 4, source: "new" } }]]);
});

test.each([
  ['open(ROOT / "meta" / "en_classes.txt")', true],
  ['open(f"{lang}_classes.txt")', true],
  ['open(lang + "_classes.txt")', true],
  ['open("%s_classes.txt" % lang)', true],
  ['Path("en_classes").with_suffix(".txt")', true],
  ['glob("meta/*.txt")', true],
  ['os.listdir("meta")', true],
  ['open("classes.txt")', false],
  ['open(f"{lang}_labels.txt")', false],
  ['open(f"logs/{run}.txt")', false],
  ['torch.device("meta")', false],
  ["found = os.listdir(meta)", false],
])("whether %s names meta/en_classes.txt: %s", async (line, isNamed) => {
  const { files } = await withDataUsers(await changeOf({ "a.py": `${line}\n` }, { "meta/en_classes.txt": "a\n" }));
  expect(!!files[0]?.namedAt).toBe(isNamed);
});

test("docs cost one call of git, a file that nothing names two, and one that a notebook names starts the check", async () => {
  const repository = TestRepository.create({
    "net.py": counting('"classes.txt"'),
    "a.ipynb": notebookOf(['open("words.csv")\nx = 1']),
  });
  const log = join(temporaryFolder(), "log");
  const callsFor = async (path: string): Promise<number | undefined> => {
    writeFileSync(log, "");
    const outcome = await dgrHook(repository.stage({ [path]: "new\n" }).root, ["--hook"], { GIT_TRACE: log });
    expect(outcome).toMatchObject({ status: 0 });
    repository.commit();
    return readFileSync(log, "utf8").match(/built-in: git/g)?.length;
  };
  expect([await callsFor("docs/classes.md"), await callsFor("notes/todo.txt")]).toEqual([1, 2]);
  expect(await callsFor("words.csv")).toBeGreaterThan(2);
});
