/** What a user may ask of a check besides the lack of findings. Every door decides it here. */
import { BEHAVIOUR_OF, coversModels, leftOutTracing, type Report, ranNothing, wasCutShort } from "./report.ts";

export interface Demands {
  /** A percentage. */
  minLinesRun?: number;
  expectSame?: boolean;
}

/** A file that could not be read is skipped under its own path. */
const UNREAD_CODE = /^(?!the ).*\.(py|ipynb)$/;

function hasUnreadCode({ skipped }: Report): boolean {
  return skipped.some((each) => coversModels(each) || UNREAD_CODE.test(each.check));
}

/** Whether code was left out before its lines could be counted. */
function isCountIncomplete(report: Report): boolean {
  const { lines, models } = report;
  if (hasUnreadCode(report)) return true;
  return !lines && (leftOutTracing(report) || wasCutShort(report) || models.some(({ status }) => status === "skipped"));
}

function aboutLines(report: Report, percent: number): string[] {
  const { lines } = report;
  if (isCountIncomplete(report) || ranNothing(report))
    return [`not checked: it cannot be shown that ${percent}% of the changed lines ran`];
  return lines && lines.ran * 100 < lines.changed * percent ? [`fewer than ${percent}% of the changed lines ran`] : [];
}

function aboutBehaviour(report: Report): string[] {
  const subjects = report.skipped.flatMap(({ check }) =>
    check.startsWith(BEHAVIOUR_OF) ? [check.slice(BEHAVIOUR_OF.length)] : [],
  );
  if (subjects.length > 0 && !ranNothing(report))
    return [`not shown to be the same: ${[...new Set(subjects)].join(", ")}`];
  const isOpen = hasUnreadCode(report) || ranNothing(report) || leftOutTracing(report) || wasCutShort(report);
  return isOpen ? ["not checked: it cannot be shown that behaviour is the same"] : [];
}

/** One sentence for each demand that the report does not show to be met. A change with no code to run meets all. */
export function unmetDemands(report: Report, { minLinesRun, expectSame }: Demands): string[] {
  return [...(minLinesRun ? aboutLines(report, minLinesRun) : []), ...(expectSame ? aboutBehaviour(report) : [])];
}
