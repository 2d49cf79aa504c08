import { expect, test } from "vitest";
import { connectTo } from "../../src/github/connection.ts";
import { remoteTree } from "../../src/github/remote-tree.ts";
import { startGitHub } from "./fixtures.ts";
import { TOKENS } from "./loopback/server.ts";

test("a large tree is listed in parts and read from one archive, whatever its attributes leave out", async () => {
  const files = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`pkg/deep/m${n}.py`, `value_${n}_ = 1\n`]));
  const github = await startGitHub({
    ...files,
    "z/hidden.py": "value_199_ = 2\n",
    ".gitattributes": "z export-ignore\n",
    "link.py": { mode: "120000", content: "z/hidden.py" },
  });
  github.truncatesTrees = true;
  const client = connectTo(github.apiUrl, TOKENS.read);
  const tree = await remoteTree(client, { owner: "acme", repo: "models" }, github.main);
  expect(await tree.mentioning(["value_199_"])).toEqual(["pkg/deep/m199.py", "z/hidden.py"]);
  expect(github.calls.length).toBeLessThan(50);
});
