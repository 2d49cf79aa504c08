/** The leading numbers of a version: [2, 1, 0] for "2.1.0rc1+cpu". */
export function versionNumbers(version: string): number[] {
  return (/\d+(?:\.\d+)*/.exec(version)?.[0].split(".") ?? []).map(Number);
}

export function isPrerelease(version: string): boolean {
  return /\d\.?(a|b|rc|dev)\d*/.test(version.split("+")[0] ?? "");
}

/** Orders by the leading numbers, with a pre-release just before its release. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [versionNumbers(a), versionNumbers(b)];
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const difference = (left[index] ?? 0) - (right[index] ?? 0);
    if (difference !== 0) return difference;
  }
  return Number(isPrerelease(b)) - Number(isPrerelease(a));
}
