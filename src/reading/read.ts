import type { Change } from "../change/change.ts";
import type { Finding, Location } from "../finding/finding.ts";
import { OUT_OF_TIME, type SkippedCheck, type StageResult } from "../finding/report.ts";
import { parsePlain } from "../python/plain-tree.ts";
import { fileOf, type SourceFile } from "../python/source-file.ts";
import { isPythonPath } from "../source/file-kinds.ts";
import { unmatched } from "../source/unmatched.ts";
import { inTime } from "../support/deadline.ts";
import { eachInTime } from "../support/turns.ts";
import { Api } from "../values/database/api.ts";
import { Database } from "../values/database/library.ts";
import { Project } from "../values/project.ts";
import { type Blamed, blame } from "./causes.ts";
import { isSuppliedElsewhere, TooManyFiles } from "./elsewhere.ts";
import type { Fault } from "./fault.ts";
import { findingOf, grouped } from "./findings.ts";
import { Gone } from "./gone.ts";
import { verifiedFix } from "./patches.ts";
import { dependentsOf, isDeepLearning, isTemplate } from "./reach.ts";
import { Side } from "./side.ts";

const MOST_FOLLOWED = 60;
const MOST_DEPENDENTS = 40;
const MOST_PATCHES = 25;

/** The edited and deleted files as they were, by their paths in the change. */
async function earlierFiles(change: Change, head: Project): Promise<Map<string, SourceFile>> {
  const files = new Map<string, SourceFile>();
  for (const { path, basePath } of change.files) {
    const text = basePath && isPythonPath(basePath) ? await change.base.text(basePath) : undefined;
    const root = basePath && text !== undefined && (await parsePlain(basePath, text, (await head.file(path))?.root));
    if (root) files.set(path, fileOf(root));
  }
  return files;
}

async function filesToRead(change: Change, head: Project, earlier: ReadonlyMap<string, SourceFile>) {
  const edited = change.files
    .filter(({ path, status }) => status !== "deleted" && isPythonPath(path))
    .map(({ path }) => path);
  const isEdited = new Set(edited);
  const found = new Set<string>();
  for (const [path, old] of [...earlier].slice(0, MOST_FOLLOWED)) {
    const now = old.path === path ? await head.file(path) : undefined;
    for (const each of await dependentsOf(head, old, now)) if (!isEdited.has(each)) found.add(each);
  }
  const cuts: [number, string, string][] = [
    [earlier.size - MOST_FOLLOWED, "the users of %d changed files", `the users of at most ${MOST_FOLLOWED} are read`],
    [found.size - MOST_DEPENDENTS, "%d files that use what changed", `at most ${MOST_DEPENDENTS} are read`],
  ];
  const skipped = cuts.flatMap(([count, what, reason]): SkippedCheck[] =>
    count > 0
      ? [{ check: `names and calls in ${what.replace("%d", `${count}`)}`, reason: `${reason}; check a smaller change` }]
      : [],
  );
  return { paths: [...edited, ...[...found].slice(0, MOST_DEPENDENTS)], skipped };
}

async function introducedIn(change: Change, base: Side, head: Side, path: string): Promise<Blamed[]> {
  const faults = (await head.faults(path)).filter(({ severity }) => severity !== "note" || !change.everything);
  if (faults.length === 0) return [];
  const edited = change.files.find((file) => file.path === path);
  const old = edited?.status === "added" ? [] : await base.faults(edited?.basePath ?? path);
  const key = ({ rule, subject, doubt }: Fault): string => `${rule} ${subject} ${!doubt}`;
  const fresh = unmatched(old, faults, edited?.hunks ?? [], key, ({ node }) => node.line);
  const blamed = (await Promise.all(fresh.map((fault) => blame(change, fault)))).filter((each) => each !== undefined);
  if (blamed.length === 0 || (await isDeepLearning(head.project, path))) return blamed;
  // Its tie to a framework may be the very import that broke.
  const lost = blamed.filter(({ fault }) => fault.isOwnCause);
  return lost.length > 0 && (await isDeepLearning(base.project, edited?.basePath ?? path)) ? lost : [];
}

/**
 * Finds what the change breaks in the project's own names, attributes and calls, without running anything.
 * `folders` are those that the interpreter imports from.
 */
export async function readCode(
  change: Change,
  known: readonly Finding[] = [],
  folders?: readonly string[],
): Promise<StageResult> {
  const database = new Database();
  const api = new Api(database, (library) => database.library(library)?.releases.at(-1));
  const project = new Project(change.head);
  const earlier = await earlierFiles(change, project);
  const gone = await Gone.in(change, folders);
  const head = new Side(api, project, { earlier: (path) => earlier.get(path), gone });
  const base = new Side(api, new Project(change.base));
  const { paths, skipped } = await filesToRead(change, project, earlier);
  const reported = known.filter(({ severity }) => severity !== "note").map(({ cause, symptom }) => symptom ?? cause);
  const isReported = ({ node }: Fault): boolean =>
    reported.some(
      ({ path, line, endLine }: Location) => path === node.path && line <= node.line && node.line <= endLine,
    );

  const found: Blamed[] = [];
  const doubts = new Map<string, string>();
  async function readFile(path: string): Promise<void> {
    for (const each of await introducedIn(change, base, head, path)) {
      const { fault } = each;
      const check = `\`${fault.member?.name ?? fault.subject}\` in ${path}`;
      try {
        if (fault.doubt)
          doubts.set(`undefined names in ${path}`, `\`${fault.subject}\` has no definition there, but ${fault.doubt}`);
        else if (!isReported(fault) && !(await isSuppliedElsewhere(head, fault))) found.push(each);
      } catch (error) {
        if (!(error instanceof TooManyFiles)) throw error;
        doubts.set(check, error.message);
      }
    }
  }
  if (
    !(await eachInTime(
      paths.filter((each) => !isTemplate(project, each)),
      readFile,
    ))
  )
    doubts.set("names and calls in further files", OUT_OF_TIME);
  const findings: Finding[] = [];
  for (const group of grouped(found)) {
    const faults = group.map(({ fault }) => fault);
    const fix = findings.length < MOST_PATCHES ? await inTime(verifiedFix(head, faults)) : undefined;
    findings.push({ ...findingOf(group), ...(fix && { fix }) });
  }
  return { findings, skipped: [...skipped, ...[...doubts].map(([check, reason]) => ({ check, reason }))] };
}
