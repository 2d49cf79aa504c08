/** Where uv, venv, pixi, Poetry and conda keep the environment of a project. */
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { namesIn, textOf } from "./site-packages.ts";

export interface Candidate {
  /** An environment's folder, which need not exist. */
  prefix: string;
  origin: string;
}

/** The folders of a project that hold environments. */
export const INNER_FOLDERS = [".venv", "venv", ".pixi"];

/** Those inside the project's folder. Finding them runs nothing and obeys none of its files. */
export function innerEnvironments(project: string): Candidate[] {
  const pixi = join(project, ".pixi/envs");
  const names = namesIn(pixi).sort((a, b) => Number(b === "default") - Number(a === "default"));
  return [
    ...[".venv", "venv"].map((name) => ({ prefix: join(project, name), origin: `the project's ${name}` })),
    ...names.map((name) => ({ prefix: join(pixi, name), origin: `the project's pixi environment \`${name}\`` })),
  ];
}

/** Its folder's name is a hash, and its place a setting, so Poetry is asked. */
async function poetryEnvironment(project: string): Promise<Candidate[]> {
  const isManaged = existsSync(join(project, "poetry.lock"));
  if (!isManaged && !/^\[tool\.poetry\b/m.test(textOf(join(project, "pyproject.toml")))) return [];
  // Poetry would answer with the active environment, which has been looked at.
  const env = { ...process.env, VIRTUAL_ENV: undefined, CONDA_PREFIX: undefined };
  const asked = promisify(execFile)("poetry", ["env", "info", "--path"], { cwd: project, env, timeout: 20_000 });
  const prefix = (await asked.catch(() => undefined))?.stdout.trim();
  return prefix ? [{ prefix, origin: "Poetry" }] : [];
}

async function condaEnvironments(project: string): Promise<Candidate[]> {
  const text = textOf(join(project, "environment.yml")) || textOf(join(project, "environment.yaml"));
  const name: unknown = text && (await import("yaml")).parseDocument(text).get("name");
  if (!name || typeof name !== "string") return [];
  const { MAMBA_ROOT_PREFIX, CONDA_EXE } = process.env;
  const roots = [MAMBA_ROOT_PREFIX, CONDA_EXE && dirname(dirname(CONDA_EXE))];
  // conda and mamba list every environment that they make here.
  const listed = textOf(join(homedir(), ".conda/environments.txt")).split(/\r?\n/);
  return [...roots.flatMap((root) => (root ? join(root, "envs", name) : [])), ...listed]
    .filter((prefix) => basename(prefix) === name)
    .map((prefix) => ({ prefix, origin: `the conda environment \`${name}\`` }));
}

/** The slow ways come last, and are tried only if the caller reads on. */
export async function* environmentsOf(project: string): AsyncGenerator<Candidate> {
  const moved = process.env.UV_PROJECT_ENVIRONMENT;
  if (moved && existsSync(join(project, "uv.lock")))
    yield { prefix: resolve(project, moved), origin: "UV_PROJECT_ENVIRONMENT" };
  yield* innerEnvironments(project);
  yield* await poetryEnvironment(project);
  yield* await condaEnvironments(project);
}
