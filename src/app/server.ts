import { once } from "node:events";
import { createServer } from "node:http";
import { Probot, ProbotOctokit } from "probot";
import QuickLRU from "quick-lru";
import { findAppCheck } from "../github/app-check.ts";
import { type GitHub, type Repository, repeating } from "../github/client.ts";
import { connectionOptions, postOnce } from "../github/connection.ts";
import { pullsAt } from "../github/pull-request.ts";
import { prose } from "../github/render/markdown.ts";
import { messageOf } from "../support/errors.ts";
import { passMergeGroup } from "./check-run.ts";
import { OpenChecks } from "./open-checks.ts";
import type { AppOptions } from "./options.ts";
import { nameOf } from "./pull.ts";
import { Queue } from "./queue.ts";
import { reconcile } from "./reconcile.ts";
import { Sweeper } from "./sweep.ts";
import { listen } from "./webhooks.ts";

/** GitHub's own limit on a delivery. Probot would read a longer body whole before checking its signature. */
const MAX_DELIVERY_BYTES = 25 << 20;

/** One client for each installation, which has rate limits of its own. */
function clients(probot: Probot): (installationId?: number) => Promise<GitHub> {
  const known = new QuickLRU<number | undefined, Promise<GitHub>>({ maxSize: 1000 });
  return (installationId) => {
    // Probot has its own copy of Octokit's types.
    const client = known.get(installationId) ?? (probot.auth(installationId) as Promise<never>);
    known.set(installationId, client);
    return client;
  };
}

/** Serves until `signal` aborts. */
export async function serve(options: AppOptions, signal: AbortSignal): Promise<void> {
  const { appId, privateKey, secret, apiUrl, waitMs } = options;
  const connection = connectionOptions(apiUrl);
  const Octokit = ProbotOctokit.plugin(postOnce as never).defaults((given: { throttle?: object }) => ({
    ...given,
    retry: connection.retry,
    // Probot's part names the installation.
    throttle: { ...given.throttle, ...connection.throttle },
  }));
  const probot = new Probot({
    appId,
    privateKey,
    secret,
    baseUrl: apiUrl,
    Octokit,
    request: connection.request,
    logLevel: "info",
    logFormat: "json",
  });
  await probot.ready();
  const clientOf = clients(probot);
  // The message alone: an error of Octokit's also holds the request.
  const complain = (about: string) => (error: unknown) => probot.log.error(`${about}: ${messageOf(error)}`);

  let login: string | undefined;
  const checks = new OpenChecks();
  const queue: Queue = new Queue(
    async (target, presses) => {
      sweeper.forget(target);
      login ??= `${(await (await clientOf()).rest.apps.getAuthenticated()).data?.slug}[bot]`;
      const github = await clientOf(target.installationId);
      return reconcile({ github, appId, login, waitMs, checks }, target.repository, target.number, presses);
    },
    async (target, error) => {
      complain(nameOf(target))(error);
      const reason = `The review failed: ${prose(messageOf(error))}\n\nThe App tries again by itself, or when you re-run this check.`;
      await clientOf(target.installationId)
        .then((github) => checks.cancel(github, target, reason))
        .catch(complain(nameOf(target)));
    },
  );
  const sweeper = new Sweeper(clientOf, queue, complain("sweep"));
  async function lookAtCommit(installationId: number, repository: Repository, head: string, author?: string) {
    const github = await clientOf(installationId);
    for (const pull of await pullsAt(github, repository, head)) {
      const check = author === undefined ? undefined : await findAppCheck(github, pull, appId);
      const press = author && check ? ({ name: "recheck", checkId: check.id, author } as const) : undefined;
      void queue.add({ installationId, repository, number: pull.number }, press);
    }
  }
  listen(probot, {
    lookAt: (target, press) => void queue.add(target, press),
    lookAtCommit: (installationId, repository, head, recheckedBy) =>
      void lookAtCommit(installationId, repository, head, recheckedBy).catch(complain(head)),
    passGroup: (installationId, repository, head) =>
      void clientOf(installationId)
        .then((github) => repeating(() => passMergeGroup(github, repository, head)))
        .catch(complain(head)),
  });

  const webhooks = await probot.getNodeMiddleware();
  const server = createServer(async (request, response) => {
    const fits = Number(request.headers["content-length"] ?? Number.NaN) <= MAX_DELIVERY_BYTES;
    const health = JSON.stringify({ queued: queue.size });
    if (request.url === "/health") response.writeHead(200, { "content-type": "application/json" }).end(health);
    else if (request.method === "POST" && !fits) response.writeHead(413, { connection: "close" }).end();
    else if (!(await Promise.resolve(webhooks(request, response)).catch(() => false))) response.writeHead(404).end();
  });
  await once(server.listen(options.port, options.host), "listening");
  probot.log.info(`listening on http://${options.host}:${options.port}${probot.webhookPath}`);

  const sweep = (): void => void sweeper.sweep().catch(complain("sweep"));
  const timer = setInterval(sweep, options.sweepMs);
  sweep();
  if (!signal.aborted) await once(signal, "abort");
  // Work that is cut short is found again by the next start's sweep.
  clearInterval(timer);
  server.close();
}
