/** Counts the changed lines that ran, and says why each of the others did not. */
import type { Change } from "../change/change.ts";
import type { ChangedLines } from "../diagnose/changed-lines.ts";
import { type LineCount, lineCount, type WhyNotRun } from "../finding/lines.ts";
import { isNamed } from "../python/names.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import { executedStatementOf } from "../python/statements.ts";
import { frameworksIn } from "../select/frameworks.ts";
import { outlineOf } from "../select/outline.ts";
import type { Target } from "../select/plan.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import type { Run, Site } from "../trace/protocol.ts";

/** What the runs of head came to. Without it, nothing was traced. */
export interface Traced {
  runs: Run[];
  isCutShort: boolean;
}

/** Containers are never called, and the rest leave no step when they are. */
const LAYER = /^torch\.nn\.(?!Module|Parameter|Buffer|Sequential|Identity|\w+Loss)[A-Z]\w*$/;
/** The runner records no more steps than this. */
const MOST_STEPS = 3000;

const keyOf = ({ path, line }: Site): string => `${line} ${path}`;

function buildsLayer(statement: PlainNode): boolean {
  const assignment = statement.children[0];
  const isAttribute = assignment?.child("left")?.child("object")?.text === "self";
  return isAttribute && isNamed(assignment.child("right")?.child("function"), LAYER);
}

/** Nothing for a change with no deep-learning code to run. */
export async function linesRun(
  change: Change,
  changes: ChangedLines,
  targets: readonly Target[],
  traced?: Traced,
): Promise<LineCount | undefined> {
  const { runs = [], isCutShort } = traced ?? {};
  const reached = new Set(runs.flatMap((run) => run.reached.map(keyOf)));
  const unreached = runs.flatMap((run) => run.unreached);
  const traces = runs.flatMap((run) => run.traces);
  const called = new Set(
    traces.flatMap(({ steps, failure }) =>
      [...steps, failure?.step].flatMap((step) => (step?.built ? keyOf(step.built) : [])),
    ),
  );
  const isComplete = traces.every(({ steps }) => steps.length < MOST_STEPS);

  const places = new Map<string, Site & { statement?: PlainNode }>();
  for (const path of new Set(changes.lines.map((line) => line.path))) {
    const written = changes.lines.filter((line) => line.path === path && line.pieces.length > 0);
    const isUsed = targets.some((target) => target.path === path) || written.some((line) => reached.has(keyOf(line)));
    if (
      isPythonPath(path) &&
      (isUsed || frameworksIn(await outlineOf(path, (await change.head.text(path)) ?? "")).length > 0)
    ) {
      for (const statement of written.flatMap((line) => executedStatementOf(line.statement) ?? []))
        places.set(keyOf(statement), { path, line: statement.line, statement });
    } else if (!isPythonPath(path)) {
      // A key of a configuration file counts where the runner could tell whether it was read.
      for (const line of written.filter(
        (each) => reached.has(keyOf(each)) || unreached.some((site) => keyOf(site) === keyOf(each)),
      ))
        places.set(keyOf(line), line);
    }
  }

  function whyNot({ statement, ...site }: Site & { statement?: PlainNode }): WhyNotRun | undefined {
    if (reached.has(keyOf(site))) {
      const isIdle =
        statement &&
        isComplete &&
        buildsLayer(statement) &&
        !statement.find("call").some((call) => called.has(keyOf(call)));
      return !isIdle ? undefined : traces.some(({ failure }) => failure) ? "after-failure" : "layer-not-called";
    }
    if (!statement) return "not-read";
    const told = unreached.filter((each) => keyOf(each) === keyOf(site)).map(({ why }) => why);
    const known = (["after-failure", "guard"] as const).find((why) => told.includes(why));
    return known ?? (isCutShort ? "out-of-time" : told.length > 0 ? "not-called" : "untraced");
  }

  const missed = [...places.values()].flatMap((place) => {
    const why = whyNot(place);
    return why ? [{ path: place.path, line: place.line, why }] : [];
  });
  return places.size > 0 ? lineCount(places.size, missed) : undefined;
}
