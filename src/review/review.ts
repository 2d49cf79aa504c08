import type { Change } from "../change/change.ts";
import { idleSettings } from "../config/idle-settings.ts";
import { takeKey } from "../config/llm-key.ts";
import { scopeOf } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { SEVERITIES } from "../finding/finding.ts";
import { REPORT_VERSION, type Report, type SkippedCheck, TRACING } from "../finding/report.ts";
import { isConfigPath, isPythonPath } from "../source/file-kinds.ts";
import { Deadline } from "../support/deadline.ts";
import { LIMITS } from "../support/limits.ts";
import { cutOffBy } from "../support/turns.ts";
import type { ReviewOptions } from "./options.ts";
import { applyPolicy, withoutBaseline } from "./policy.ts";
import { Sources } from "./sources.ts";
import { checkParts } from "./stages.ts";

/** A signal brings the deadline forward, and also ends the work that would go on after that to word the findings. */
function untilStopped<T>({ signal, deadline }: ReviewOptions, work: (deadline: Deadline) => Promise<T>): Promise<T> {
  const [own, stopped] = [deadline?.copy() ?? new Deadline(), new Deadline()];
  const stop = (): void => {
    for (const each of [own, stopped]) each.bringForward(0);
  };
  signal?.throwIfAborted();
  signal?.addEventListener("abort", stop);
  return cutOffBy(stopped, () => work(own)).finally(() => signal?.removeEventListener("abort", stop));
}

/** `kept` is what the settings leave of the change. */
async function settingsSkipped(whole: Change, kept: Change, settings: Settings): Promise<SkippedCheck[]> {
  const changed = whole.files.map(({ path }) => path).filter((path) => isPythonPath(path) || isConfigPath(path));
  if (changed.length === 0) return [];
  const idle = await idleSettings(settings, whole.head, { before: whole.base.paths, changed });
  const isAllLeftOut = kept.files.length === 0 && !whole.head.paths.some(scopeOf(settings));
  return isAllLeftOut ? [...idle, { check: TRACING, reason: "`include` and `exclude` leave no file to check" }] : idle;
}

function overflow(count: number): SkippedCheck[] {
  return count > 0 ? [{ check: `${count} more findings`, reason: `a report holds at most ${LIMITS.findings}` }] : [];
}

/** The whole pipeline: every door calls this and passes the report on. */
export async function review(whole: Change, options: ReviewOptions): Promise<Report> {
  for (const setting of [options.settings.llm, options.llm]) takeKey(setting);
  const inScope = scopeOf(options.settings);
  const change = { ...whole, files: whole.files.filter(({ path }) => inScope(path)) };
  const result = await untilStopped(options, (deadline) => checkParts(change, { ...options, deadline }));
  options.signal?.throwIfAborted();

  const sources = new Sources(change.head);
  const { lines, models = [], unreached = [], skipped = [], excused = [], confinement, witnesses = [], llm } = result;
  const found = (result.findings ?? []).filter(({ cause }) => inScope(cause.path));
  const wanted = await Promise.all((await applyPolicy(change, options, found)).map((each) => sources.finding(each)));
  // The sort is stable, and the stages run from the most certain to the least.
  const findings = withoutBaseline(change, options.settings.baseline ?? [], wanted).toSorted(
    (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
  );
  const listed = options.listsEveryFinding ? findings : findings.slice(0, LIMITS.findings);
  return {
    version: REPORT_VERSION,
    ...(lines && { lines: await sources.count(lines) }),
    findings: listed,
    models: await Promise.all(models.map((each) => sources.model(each))),
    unreached: await Promise.all(unreached.map((each) => sources.location(each))),
    skipped: [
      ...(whole.skipped ?? []),
      ...(await settingsSkipped(whole, change, options.settings)),
      ...skipped,
      ...overflow(findings.length - listed.length),
    ],
    ...(excused.length > 0 && { excused }),
    ...(witnesses.length > 0 && { witnesses }),
    ...(llm && { llm }),
    ...(confinement && { confinement }),
  };
}
