import type { Api } from "../../values/database/api.ts";
import type { Entry } from "../../values/database/facts.ts";
import { libraryOf } from "../../values/database/library.ts";
import type { Place } from "../../values/value.ts";
import type { Fault } from "../fault.ts";

export function deprecation(api: Api, place: Place, name: string, entry: Entry): Fault[] {
  const isBuilt = entry.kind === "class" && entry.to && place.node.parent?.field === "function";
  const deprecated = entry.deprecated ?? (isBuilt ? api.own(entry.to ?? "", "__init__")?.deprecated : undefined);
  if (!deprecated) return [];
  const isReplacement =
    typeof deprecated === "string" && deprecated !== name && api.resolve(deprecated.replace(/^np\./, "numpy."));
  return [
    {
      ...place,
      rule: "deprecated-api",
      library: libraryOf(name),
      subject: name,
      message: (version) => `\`${name}\` is deprecated in ${version}`,
      exact: true,
      attested: true,
      details: () => (isReplacement ? [`use \`${deprecated}\``] : []),
    },
  ];
}
