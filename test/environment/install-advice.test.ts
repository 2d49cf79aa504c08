import { expect, test } from "vitest";
import { installAdvice } from "../../src/environment/install-advice.ts";
import { testInterpreter } from "../support/python.ts";
import { TestRepository } from "../support/repository.ts";

test.each([
  ['[project]\ndependencies = ["einops>=0.8"]', "`uv sync --inexact`"],
  ['[project.optional-dependencies]\ncpu = ["einops"]', "`uv sync --inexact --extra cpu`"],
  ['[dependency-groups]\ntrain = ["einops"]', "`uv sync --inexact --group train`"],
])("a locked package in %j is synced without removing others", async (settings, command) => {
  const { root } = TestRepository.create({ "pyproject.toml": settings, "uv.lock": '[[package]]\nname = "einops"' });
  expect(installAdvice({ ...(await testInterpreter()), project: root }, "einops")).toContain(command);
});
