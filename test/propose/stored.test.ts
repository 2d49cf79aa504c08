/** What a language model once wrote runs later without it. */
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { check, dgrHook } from "../support/command.ts";
import { llmServer, says } from "../support/llm-server.ts";
import { edited } from "../support/models.ts";
import { testPython } from "../support/python.ts";
import { TestRepository } from "../support/repository.ts";

// No search makes up such a string, and plain Python keeps the test quick.
const SIZES = `def width_of(spelled):
    parts = spelled.split("-by-")
    return int(parts[0])
`;
const USE = 'from sizes import width_of\n\nassert width_of("-by-".join("38")) == 3';

test("a model's use is stored, finds a later crash with no model, and can be kept as a test", async () => {
  const server = await llmServer(says(JSON.stringify({ suspicions: [], uses: [USE] })));
  const second = edited(SIZES, ["parts[0]", "parts[-2]"]);
  const repository = TestRepository.create({ "sizes.py": SIZES }, { "sizes.py": second });
  await check(repository.root, ["--llm-review", "--llm-model", "small", "--llm-url", server.url]);
  repository.commit();

  repository.stage({ "sizes.py": edited(second, ["parts[-2]", "parts[2]"]) });
  expect((await check(repository.root)).report.findings).toMatchObject([
    { severity: "error", cause: { line: 3 }, witness: { origin: "store", writtenBy: "small", before: "passes" } },
  ]);
  const keep = () => dgrHook(repository.root, ["keep", "sizes.py", "--python", testPython]);
  expect(await keep()).toMatchObject({ status: 1, stderr: expect.stringContaining("it fails: IndexError") });

  // Another result may be meant, and nothing that the model quoted says otherwise.
  repository.stage({ "sizes.py": edited(second, ["parts[-2]", "parts[1]"]) });
  expect((await check(repository.root)).report.findings).toMatchObject([{ severity: "note" }]);

  repository.stage({ "sizes.py": second });
  expect((await keep()).status).toBe(0);
  const [file = ""] = readdirSync(repository.path("tests"));
  expect(repository.read(`tests/${file}`)).toContain("def test_width_of():\n    from sizes import width_of\n");
});
