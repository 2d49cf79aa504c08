/** The real `dgr-hook app` in a process of its own, and the deliveries that GitHub would send it. */
import { type ChildProcess, spawn } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packageRoot } from "../../../src/support/locations.ts";
import { type LoopbackGitHub, PRIVATE_KEY, WEBHOOK_SECRET } from "./server.ts";
import { APP, type Check, type Comment, type Pull, REPOSITORY, type Run } from "./state.ts";

export interface Delivery {
  headers: Record<string, string>;
  body: string;
}

function delivery(event: string, payload: object, secret = WEBHOOK_SECRET): Delivery {
  const body = JSON.stringify({ repository: REPOSITORY, installation: { id: APP.installation }, ...payload });
  const headers = {
    "content-type": "application/json",
    "x-github-event": event,
    "x-github-delivery": randomUUID(),
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  };
  return { headers, body };
}

export const deliveries = {
  pull: (action: string, pull: Pull, secret?: string) =>
    delivery("pull_request", { action, number: pull.number, pull_request: pull }, secret),
  run: ({ artifacts, ...workflow_run }: Run) =>
    delivery("workflow_run", { action: workflow_run.conclusion ? "completed" : "in_progress", workflow_run }),
  comment: (comment: Comment) =>
    comment.path
      ? delivery("pull_request_review_comment", { action: "created", comment, pull_request: { number: comment.pull } })
      : delivery("issue_comment", { action: "created", comment, issue: { number: comment.pull, pull_request: {} } }),
  button: (check_run: Check, login: string) =>
    delivery("check_run", {
      action: "requested_action",
      check_run,
      requested_action: check_run.actions?.[0],
      sender: { login },
    }),
  suite: (head_sha: string, login: string) =>
    delivery("check_suite", { action: "rerequested", check_suite: { id: 1, head_sha }, sender: { login } }),
  mergeGroup: (head_sha: string) => delivery("merge_group", { action: "checks_requested", merge_group: { head_sha } }),
};

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export class AppProcess {
  log = "";
  private child?: ChildProcess;

  private constructor(
    readonly port: number,
    private readonly environment: NodeJS.ProcessEnv,
  ) {}

  static async start(github: LoopbackGitHub, variables: NodeJS.ProcessEnv = {}): Promise<AppProcess> {
    const port = await freePort();
    const { HOME, XDG_CACHE_HOME, DGR_CACHE_DIR } = process.env;
    const server = { GHE_HOST: github.host, GHE_PROTOCOL: "http", HOST: "127.0.0.1", PORT: String(port) };
    // With no PATH, it could start neither Python nor git.
    const environment = { HOME, XDG_CACHE_HOME, DGR_CACHE_DIR, PATH: "/nowhere", ...server };
    const app = new AppProcess(port, {
      ...environment,
      APP_ID: String(APP.id),
      PRIVATE_KEY,
      WEBHOOK_SECRET,
      ...variables,
    });
    await app.launch();
    return app;
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  async launch(): Promise<void> {
    const child = spawn(process.execPath, [join(packageRoot, "bin/dgr-hook.js"), "app"], {
      cwd: "/",
      env: this.environment,
    });
    this.child = child;
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (this.log += chunk));
    while (!(await fetch(`${this.url}/health`).catch(() => undefined))?.ok) {
      if (child.exitCode !== null) throw new Error(`the App did not start: ${this.log}`);
      await sleep(50);
    }
  }

  /** Returns the status of the answer. */
  async deliver({ headers, body }: Delivery): Promise<number> {
    const response = await fetch(`${this.url}/api/github/webhooks`, { method: "POST", headers, body });
    await response.text();
    return response.status;
  }

  async idle(): Promise<void> {
    while ((await (await fetch(`${this.url}/health`)).text()) !== '{"queued":0}') await sleep(20);
  }

  async kill(): Promise<void> {
    const { child } = this;
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }
}
