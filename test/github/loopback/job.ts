/** A job of GitHub Actions: the checkout as actions/checkout leaves it, and the Action's step in it. */
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { folderOfProgram } from "../../../scripts/github-test-tools.js";
import { cacheFolder } from "../../../src/support/locations.ts";
import { launcher } from "../../support/command.ts";
import { testPython } from "../../support/python.ts";
import { gitEnvironment, temporaryFolder } from "../../support/repository.ts";
import { type LoopbackGitHub, TOKENS } from "./server.ts";
import { type Pull, REPOSITORY } from "./state.ts";

export interface StepResult {
  status: number | undefined;
  log: string;
  summary: string;
  outputs: Record<string, string>;
  /** The text of the JSON report. */
  report(): string;
}

export class Job {
  readonly folder = temporaryFolder();
  readonly workspace = join(this.folder, "workspace");
  readonly home = join(this.folder, "home");

  /** Checks out one commit and no history, if `commit` is given. */
  constructor(
    private readonly github: LoopbackGitHub,
    private readonly eventName: string,
    readonly event: object,
    private readonly commit?: string,
  ) {
    mkdirSync(this.workspace);
    mkdirSync(this.home);
    if (!commit) return;
    this.git("init", "--quiet");
    this.git("remote", "add", "origin", `file://${github.git.folder}`);
    this.git("fetch", "--quiet", "--depth=1", "origin", commit);
    this.git("checkout", "--quiet", "--detach", commit);
  }

  /** On the merge commit, whose lines may be numbered otherwise than the pull request's. */
  static forPull(github: LoopbackGitHub, pull: Pull): Job {
    const git = (...args: string[]): string =>
      execFileSync("git", args, { cwd: github.git.folder, env: gitEnvironment, encoding: "utf8" }).trim();
    const tree = git("merge-tree", "--write-tree", github.main, pull.head.sha);
    const merge = git("commit-tree", "-p", github.main, "-p", pull.head.sha, "-m", "Merge", tree);
    git("update-ref", `refs/pull/${pull.number}/merge`, merge);
    pull.base.sha = github.main;
    return new Job(github, "pull_request", { pull_request: structuredClone(pull) }, merge);
  }

  git(...args: string[]): string {
    return execFileSync("git", args, { cwd: this.workspace, env: gitEnvironment, encoding: "utf8" }).trim();
  }

  /** Runs what action.yml's second step runs. */
  async step(inputs: Record<string, string> = {}, variables: NodeJS.ProcessEnv = {}): Promise<StepResult> {
    const file = (name: string, content = ""): string => {
      writeFileSync(join(this.folder, name), content);
      return join(this.folder, name);
    };
    const given = Object.entries({ token: TOKENS.write, python: testPython, device: "cpu", ...inputs });
    const env = {
      PATH: [folderOfProgram("bwrap"), process.env.PATH].join(delimiter),
      HOME: this.home,
      DGR_CACHE_DIR: cacheFolder(),
      RUNNER_TEMP: this.folder,
      GITHUB_EVENT_NAME: this.eventName,
      GITHUB_EVENT_PATH: file("event.json", JSON.stringify({ repository: { default_branch: "main" }, ...this.event })),
      GITHUB_REPOSITORY: REPOSITORY.full_name,
      GITHUB_SHA: this.commit ?? this.github.main,
      GITHUB_RUN_ID: "1",
      GITHUB_API_URL: this.github.apiUrl,
      GITHUB_SERVER_URL: `http://${this.github.host}`,
      GITHUB_WORKSPACE: this.workspace,
      GITHUB_OUTPUT: file("outputs"),
      GITHUB_STEP_SUMMARY: file("summary"),
      ...Object.fromEntries(given.map(([name, value]) => [`INPUT_${name.toUpperCase().replaceAll("-", "_")}`, value])),
      ...variables,
    };
    const options = { cwd: this.workspace, env, extendEnv: false, reject: false, all: true, stdin: "ignore" } as const;
    const { exitCode, all } = await execa(process.execPath, [launcher, "action"], options);
    const written = readFileSync(env.GITHUB_OUTPUT, "utf8").matchAll(/^(.+?)<<(.+)\n(.*)\n\2$/gm);
    const outputs = Object.fromEntries([...written].map(([, name, , value]) => [name, value]));
    const summary = readFileSync(env.GITHUB_STEP_SUMMARY, "utf8");
    return { status: exitCode, log: all, summary, outputs, report: () => readFileSync(outputs.json, "utf8") };
  }
}
