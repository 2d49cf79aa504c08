/** The project's own tests serve as witnesses for code that is no model. */
import { expect, test } from "vitest";
import { check, run } from "../support/command.ts";
import { edited } from "../support/models.ts";
import { testPython } from "../support/python.ts";
import { TestRepository } from "../support/repository.ts";

const CODES = `import torch


class Codes(dict):
    def width(self, spelled):
        return torch.tensor(int(spelled.split("-of-")[1]))

    def count(self, spelled):
        return torch.tensor(int(spelled.split("-of-")[0]))
`;
const TESTS = `import pytest

from ..codes import Codes


@pytest.fixture
def spelled():
    return "-of-".join(["3", "8"])


def test_width(spelled):
    assert Codes().width(spelled) == 8


def test_count(spelled):
    assert Codes().count(spelled) == 3


def test_count_was_wrong_before(spelled):
    assert Codes().count(spelled) == 4
`;

test("a test that passes counts its lines, one that the change breaks is a finding, and an old failure is none", async () => {
  const base = {
    "pkg/__init__.py": "",
    "pkg/codes.py": CODES,
    "pkg/tests/__init__.py": "",
    "pkg/tests/test_codes.py": TESTS,
  };
  const head = edited(CODES, ['")[0]', '")[-2]'], ['")[1])', '")[1]) + 1']);
  const repository = TestRepository.create(base, { "pkg/codes.py": head });
  const { report } = await check(repository.root, ["--repro"]);
  expect(report.lines).toMatchObject({ changed: 2, ran: 2 });
  expect(report.findings).toMatchObject([
    {
      ...{ rule: "witness-fails", severity: "warning", cause: { path: "pkg/codes.py", line: 6 } },
      witness: { origin: "tests", name: "pkg/tests/test_codes.py::test_width", before: "passes", patched: "passes" },
    },
  ]);
  expect((await run(repository.root, [testPython, "dgr-repro.py"])).stdout).toContain("1 failed");
});
