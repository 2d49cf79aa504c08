import type { Finding } from "../finding/finding.ts";
import type { Blamed } from "./causes.ts";

type Group = [Blamed, ...Blamed[]];

function joined(groups: readonly Group[], keyOf: (first: Blamed) => string): Group[] {
  const byKey = new Map<string, Group>();
  for (const group of groups) {
    const { rule, severity } = group[0].fault;
    const key = `${rule} ${severity} ${keyOf(group[0])}`;
    const others = byKey.get(key);
    if (others) for (const each of group) others.push(each);
    else byKey.set(key, [...group]);
  }
  return [...byKey.values()];
}

/** One group for a mistake that a file repeats, and one for a changed line and all that it breaks. */
export function grouped(all: readonly Blamed[]): Group[] {
  const mistake = ({ fault: { lost, subject }, cause }: Blamed): string =>
    lost ? `${lost.path}@${lost.start}` : `${cause.path} ${subject}`;
  const singles = all.map((each): Group => [each]);
  return joined(joined(singles, mistake), ({ cause }) => `${cause.path}:${cause.line}`);
}

export function findingOf([{ fault, cause, symptom }, ...rest]: Group): Finding {
  const { rule, severity, message, node } = fault;
  const messages = new Set(rest.map((each) => each.fault.message));
  const places = new Set(rest.map((each) => `${each.fault.node.path}:${each.fault.node.line}`));
  messages.delete(message);
  places.delete(`${node.path}:${node.line}`);
  const details = [
    ...messages,
    ...(fault.details ?? []),
    ...(places.size > 0 ? [`also at ${[...places].join(", ")}`] : []),
  ];
  return { rule, severity, message, cause, ...(symptom && { symptom }), ...(details.length > 0 && { details }) };
}
