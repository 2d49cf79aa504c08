import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** Contents by path; `null` deletes a file. */
export type Files = Record<string, string | Buffer | null>;

/** Keeps the developer's own git settings, and those of a surrounding hook, out of the tests. */
export const gitEnvironment: NodeJS.ProcessEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"))),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.invalid",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.invalid",
};

/** A folder that is removed when the running test ends. */
export function temporaryFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "dgr-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A PATH whose git takes every repository for another user's, through git's own switch for testing that. */
export function pathAsOtherUser(): string {
  const folder = temporaryFolder();
  const script = `#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 PATH="\${PATH#*:}" exec git "$@"\n`;
  writeFileSync(join(folder, "git"), script, { mode: 0o755 });
  return `${folder}:${process.env.PATH}`;
}

/** A real git repository on branch `main`. */
export class TestRepository {
  constructor(readonly root: string) {}

  /** With `base` committed, if given, and `staged` staged on top of it. Call it inside a test. */
  static create(base?: Files, staged?: Files): TestRepository {
    const repository = new TestRepository(temporaryFolder());
    repository.git("init", "--quiet", "--initial-branch=main");
    if (base) repository.commit(base);
    return staged ? repository.stage(staged) : repository;
  }

  git(...args: string[]): string {
    return execFileSync("git", args, { cwd: this.root, env: gitEnvironment, encoding: "utf8", stdio: "pipe" }).trim();
  }

  path(name: string): string {
    return join(this.root, name);
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  write(files: Files): this {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      if (content === null) rmSync(this.path(name));
      else writeFileSync(this.path(name), content);
    }
    return this;
  }

  stage(files: Files = {}): this {
    this.write(files).git("add", "--all");
    return this;
  }

  /** Returns the commit's id. */
  commit(files: Files = {}): string {
    this.stage(files).git("commit", "--quiet", "--allow-empty", "--no-verify", "--message", "A change");
    return this.git("rev-parse", "HEAD");
  }
}
