/**
 * Sends the real App 1,000 deliveries over 100 pull requests, each twice and out of order, while a tenth of its API
 * calls fail and it is killed once. Exits 1 if a finding is lost or doubled, or an answer takes over a second.
 * Usage: npx tsx bench/deliveries.ts [seed]
 */
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { readMarker } from "../src/github/markers.ts";
import { AppProcess, type Delivery, deliveries } from "../test/github/loopback/app-process.ts";
import { LoopbackGitHub } from "../test/github/loopback/server.ts";
import type { Pull } from "../test/github/loopback/state.ts";
import { FAR_BUG, farFinding, NET, NET_PATH, reportOf, uploadOf } from "../test/github/samples.ts";

const PULLS = 100;
const FAILING_SHARE = 0.1;
const OPENING_MS = 30_000;
const STEP_MS = 5000;
const LATEST_DELIVERY_MS = 6000;
const PATIENCE_MS = 300_000;
const MISSPELT = "import torch\n\n\ndef total(x):\n    return torch.sum(x, dim=1, keepdimm=True)\n";

let seed = Number(process.argv[2] ?? 1);
function random(): number {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}

const github = await LoopbackGitHub.start({ [NET_PATH]: NET, ".github/workflows/dgr-hook.yml": "on: pull_request\n" });
const app = await AppProcess.start(github, { DGR_SWEEP_SECONDS: "20" });
const faults = { before: 0, after: 0 };
github.faultOf = () => {
  if (random() >= FAILING_SHARE) return undefined;
  const fault = random() < 0.5 ? "before" : "after";
  faults[fault]++;
  return fault;
};

// The loopback GitHub blocks this thread while git runs, so answers are timed on another.
const sender = new Worker(
  `const { parentPort, workerData } = require("node:worker_threads");
  parentPort.on("message", async (delivery) => {
    const [sentAt, start] = [Date.now(), performance.now()];
    const response = await fetch(workerData, { method: "POST", ...delivery }).catch(() => undefined);
    const ms = performance.now() - start;
    await response?.text().catch(() => undefined);
    parentPort.postMessage({ status: response?.status, sentAt, ms });
  });`,
  { eval: true, execArgv: [], workerData: `${app.url}/api/github/webhooks` },
);
const answers: { status?: number; sentAt: number; ms: number }[] = [];
sender.on("message", (answer) => answers.push(answer));

let sent = 0;
function sendTwice(delivery: Delivery): void {
  for (const _ of [1, 2]) setTimeout(() => sender.postMessage(delivery), random() * LATEST_DELIVERY_MS);
  sent += 2;
}

/** Each has a wrong keyword and a wrong width. Every second one mends the keyword, and the rest are force-pushed. */
const mendsKeyword = (pull: Pull): boolean => pull.number % 2 === 0;

async function live(): Promise<void> {
  await sleep(random() * OPENING_MS);
  const pull = github.openPull({ [NET_PATH]: FAR_BUG, "total.py": MISSPELT });
  sendTwice(deliveries.pull("opened", pull));
  await sleep(random() * STEP_MS);
  sendTwice(deliveries.run(github.finishRun(github.startRun(pull), uploadOf(pull, reportOf([farFinding()])))));
  await sleep(random() * STEP_MS);
  const moved = mendsKeyword(pull) ? FAR_BUG : `# Moved down.\n${FAR_BUG}`;
  if (mendsKeyword(pull)) github.push(pull, { "total.py": MISSPELT.replace("keepdimm", "keepdim") });
  else github.forcePush(pull, { [NET_PATH]: moved, "total.py": `# Moved down.\n${MISSPELT}` });
  sendTwice(deliveries.pull("synchronize", pull));
  const run = github.startRun(pull);
  sendTwice(deliveries.run(run));
  await sleep(random() * STEP_MS);
  sendTwice(deliveries.run(github.finishRun(run, uploadOf(pull, reportOf([farFinding(moved)])))));
}

async function killOnce(): Promise<{ from: number; to: number }> {
  await sleep(OPENING_MS * 0.6);
  const from = Date.now();
  await app.kill();
  await app.launch();
  return { from, to: Date.now() };
}

function faultsOf(pull: Pull) {
  const records = github.threads(pull).map(({ body }) => readMarker("finding", body));
  const isOpen = (path: string) => records.some((record) => record?.path === path && record.state === "open");
  const wanted = mendsKeyword(pull) ? [NET_PATH] : [NET_PATH, "total.py"];
  const checks = github.checks.filter(({ head_sha }) => head_sha === pull.head.sha);
  return {
    lost: wanted.filter((path) => !isOpen(path)).length,
    doubled: records.length - new Set(records.map((record) => record?.path)).size,
    notMarkedFixed: Number(mendsKeyword(pull) && isOpen("total.py")),
    wrongSummaries: Number(github.summaries(pull).length !== 1),
    wrongChecks: Number(checks.length !== 1 || checks[0]?.conclusion !== "failure"),
  };
}

function totals(): Record<string, number> {
  const sums: Record<string, number> = {};
  for (const [name, count] of github.pulls.flatMap((pull) => Object.entries(faultsOf(pull)))) {
    sums[name] = (sums[name] ?? 0) + count;
  }
  return sums;
}

const isRight = (): boolean => Object.values(totals()).every((count) => count === 0);

const [down] = await Promise.all([killOnce(), ...Array.from({ length: PULLS }, live)]);
while (answers.length < sent) await sleep(100);
const lastDelivery = Date.now();
while (!isRight() && Date.now() - lastDelivery < PATIENCE_MS) await sleep(500);
const secondsToSettle = Math.round((Date.now() - lastDelivery) / 1000);
// A late retry, or one more sweep, could still double something.
await sleep(25_000);

const times = answers.flatMap(({ status, ms }) => (status === 200 ? [Math.round(ms)] : [])).sort((a, b) => a - b);
const whileDown = answers.filter(({ status, sentAt, ms }) => !status && sentAt + ms >= down.from && sentAt <= down.to);
const result = {
  deliveries: { sent, answered: times.length, sentWhileKilled: whileDown.length },
  answerMs: { median: times[times.length >> 1], p99: times[Math.floor(times.length * 0.99)], slowest: times.at(-1) },
  apiCalls: { made: github.calls.length, failedBeforeEffect: faults.before, failedAfterEffect: faults.after },
  ...totals(),
  invalidRequests: github.violations.length,
  secondsToSettle,
};
console.log(JSON.stringify(result, null, 2));
const answeredAll = times.length + whileDown.length === sent && Number(times.at(-1)) < 1000;
process.exitCode = isRight() && answeredAll && github.violations.length === 0 ? 0 : 1;
await Promise.all([app.kill(), sender.terminate()]);
github.stop();
