/** Chooses the language model of a check. */
import { UserError } from "../support/errors.ts";
import { isThisMachine } from "../support/hosts.ts";
import { takeKey } from "./llm-key.ts";
import type { LlmSetting, LlmWishes } from "./settings.ts";

export interface Sources {
  /** The flags, or the Action's inputs. */
  given: LlmWishes;
  user?: LlmWishes;
  repository?: LlmWishes;
  /** Whether whoever runs the check also decides what the repository's settings say, as in the Action. */
  isRepositoryTrusted?: boolean;
}

const NONE = "no language model is set up; run `dgr-hook init model`";

/** Any repository that is checked could otherwise have a secret of its choice sent to a server of its choice. */
function objectionToKey({ baseUrl = "", keyVariable }: LlmWishes, { given, user }: Sources): string | undefined {
  const isKnown = isThisMachine(new URL(baseUrl)) || [given.baseUrl, user?.baseUrl].includes(baseUrl);
  if (!keyVariable || isKnown || /(^|_)(LLM|DGR)(_|$)/i.test(keyVariable)) return undefined;
  return `the repository's settings would send ${keyVariable} to ${new URL(baseUrl).host}; to allow that, name them in \`dgr-hook init model\``;
}

function reachedBy(sources: Sources): LlmSetting | undefined {
  const { given, user, repository } = sources;
  const byCommand = ({ command = "", commandFolder, model }: LlmWishes): LlmSetting => ({
    command,
    commandFolder,
    // Its arguments may hold a key.
    model: model ?? /([\w.-]+)['"]?(\s|$)/.exec(command.replace(/^\s*(\w+=\S*\s+)*/, ""))?.[1] ?? "the command",
  });
  if (given.command) return byCommand(given);
  if (user?.command && !given.baseUrl) return byCommand({ ...user, model: given.model ?? user.model });
  const servers = [user, repository].filter((each) => each?.baseUrl);
  const usual = servers.find((each) => each?.baseUrl === given.baseUrl) ?? servers[0];
  const [model, baseUrl] = [given.model ?? usual?.model, given.baseUrl ?? usual?.baseUrl];
  if (!model && !baseUrl) return undefined;
  if (!model || !baseUrl)
    throw new UserError("a language model needs both a name and a URL: `llm-model` and `llm-url`");
  if (!/^https?:\/\//.test(baseUrl) || !URL.canParse(baseUrl))
    throw new UserError(`--llm-url: ${baseUrl} is not an http or https URL`);
  // A configured key belongs to the configured server.
  const keyVariable = given.keyVariable ?? (baseUrl === usual?.baseUrl ? usual.keyVariable : undefined);
  const isInDoubt = usual === repository && !sources.isRepositoryTrusted;
  return {
    model,
    baseUrl,
    keyVariable,
    refusal: isInDoubt ? objectionToKey({ baseUrl, keyVariable }, sources) : undefined,
  };
}

/** The flags come first, then the user's settings, then the repository's. Every key leaves the environment. */
export function chooseLlm(sources: Sources): LlmSetting | undefined {
  const all = [sources.given, sources.user, sources.repository];
  for (const each of all) takeKey(each);
  const first = <Key extends keyof LlmWishes>(key: Key): LlmWishes[Key] =>
    all.find((each) => each?.[key] !== undefined)?.[key];
  const [reached, review] = [reachedBy(sources), first("review")];
  if (!reached && sources.given.review) throw new UserError(`a review by a model was asked for, and ${NONE}`);
  const setting = reached ?? (review ? { model: "a language model", refusal: NONE } : undefined);
  return setting && { ...setting, review, tokens: first("tokens"), seconds: first("seconds") };
}
