/** The two questions of a review. What a model has answered once is not asked again. */
import pLimit from "p-limit";
import * as z from "zod";
import type { Change } from "../change/change.ts";
import type { Interpreter } from "../environment/interpreter.ts";
import { MODELS_REVIEW, type SkippedCheck, type StageResult } from "../finding/report.ts";
import { objectIn } from "../llm/answers.ts";
import type { Asked, LlmClient } from "../llm/client.ts";
import { Excerpts } from "../llm/excerpts.ts";
import { Memory } from "../llm/memory.ts";
import { CHARACTERS_IN_A_TOKEN, type Message, NoAnswer } from "../llm/model.ts";
import { LONGEST_WITNESS, replacement, type Written, written } from "../witness/suspicion.ts";
import type { Trial } from "../witness/trial.ts";
import { verdictOf } from "../witness/verdicts.ts";
import { Context } from "./context.ts";
import { checkFacts, environmentFacts, importsOf } from "./facts.ts";
import { type Piece, partsOf } from "./parts.ts";
import * as prompts from "./prompts.ts";

/** Characters of code in a first request, and the share of that which the changed functions may take. */
const ROOM = 24_000;
const CHANGED_SHARE = 0.85;
/** A second look gets this much beside the changed functions that it is about. */
const ROOM_TO_LOOK_AGAIN = 7000;
/** The instructions, both answers and the second look come on top of a part's code. */
const COST_OF_A_PART = 2.7;
const TOKENS_IN_AN_ANSWER = 6000;
const AT_ONCE = 3;

const item = z.object({
  item: z.int(),
  verdict: z.enum(prompts.VERDICTS),
  ground: z
    .object({ path: z.string().catch(""), quote: z.string() })
    .optional()
    .catch(undefined),
  witness: z.string().max(LONGEST_WITNESS).optional().catch(undefined),
  patch: z.array(replacement).optional().catch(undefined),
});
export type SecondLook = z.infer<typeof item>;

/** One entry that is no good costs only itself. */
const soundIn = <T>(form: z.ZodType<T>, list: unknown): T[] =>
  (Array.isArray(list) ? list : []).flatMap((each) => form.safeParse(each).data ?? []);

export interface Situation {
  change: Change;
  interpreter: Interpreter;
  /** What the check without a model found. */
  known: StageResult;
  message?: string;
  mayShow(path: string): boolean;
}

export class Asking {
  readonly skipped: SkippedCheck[] = [];
  /** The most characters of changed functions in one request. */
  readonly largestPart: number;
  readonly context: Context;
  private readonly room: number;
  private readonly memory: Memory;
  private readonly limit = pLimit(AT_ONCE);

  constructor(
    private readonly client: LlmClient,
    private readonly situation: Situation,
  ) {
    this.room = Math.min(ROOM, (client.budget * CHARACTERS_IN_A_TOKEN) / COST_OF_A_PART / 1.2);
    this.largestPart = this.room * CHANGED_SHARE;
    this.context = new Context(situation.change, situation.mayShow);
    this.memory = new Memory(client.setting);
  }

  /** The first requests, and what is remembered in place of the others. Pieces past the budget are left out. */
  async plan(pieces: readonly Piece[]): Promise<{ parts: Piece[][]; remembered: Map<Piece, Written[]> }> {
    const remembered = new Map<Piece, Written[]>();
    for (const piece of pieces) {
      const answer = this.memory.recall(await this.questionOf(piece), z.array(written));
      if (answer) remembered.set(piece, answer);
    }
    const all = partsOf(
      pieces.filter((piece) => !remembered.has(piece)),
      this.largestPart,
    );
    const most = Math.floor((this.client.budget * CHARACTERS_IN_A_TOKEN) / COST_OF_A_PART / this.room);
    this.skip(
      all.slice(most).flat(),
      `the budget of ${this.client.budget} tokens has no room for it; raise \`llm.tokens\``,
    );
    return { parts: all.slice(0, most), remembered };
  }

  async firstRequest(part: readonly Piece[]): Promise<Message[]> {
    const { known } = this.situation;
    const setting = await this.settingOf(part, this.room);
    return prompts.askingForSuspicions({
      ...setting,
      facts: [...setting.facts, ...checkFacts(known, setting.excerpts.paths)],
    });
  }

  /** What the model suspects in each piece, with its uses as suspicions that claim nothing. */
  async suspicions(part: readonly Piece[]): Promise<Map<Piece, Written[]>> {
    const request = { messages: await this.firstRequest(part), schema: prompts.SUSPICIONS_SCHEMA };
    const answer = await this.ask(part, request, ["suspicions", "uses"]);
    if (!answer) return new Map();
    const uses = soundIn(z.string(), answer.uses).map((witness) => ({ witness }));
    const all = [
      ...soundIn(written, answer.suspicions).slice(0, prompts.MOST_SUSPICIONS),
      ...soundIn(written, uses).slice(0, prompts.MOST_USES),
    ];
    const pieceOf = ({ path, line }: Written): Piece | undefined => {
      const inFile = part.filter((piece) => piece.path === path);
      return inFile.find(({ lines }) => lines.includes(line ?? 0)) ?? inFile[0] ?? part[0];
    };
    const found = new Map(part.map((piece) => [piece, all.filter((each) => pieceOf(each) === piece)]));
    for (const [piece, own] of found) await this.memory.keep(await this.questionOf(piece), own);
    return found;
  }

  /** An answer for each trial that gets one. */
  async lookAgain(trials: readonly { trial: Trial; piece: Piece }[]): Promise<Map<Trial, SecondLook>> {
    const [answers, questions] = [new Map<Trial, SecondLook>(), new Map<Trial, unknown>()];
    for (const { trial, piece } of trials) {
      const { suspicion, head, base, mendedAt } = trial;
      const runs = [verdictOf(trial).kind, head.status, head.type, base?.status, mendedAt];
      questions.set(trial, [await this.questionOf(piece), suspicion.witness, suspicion.patch, runs]);
      const answer = this.memory.recall(questions.get(trial), item);
      if (answer) answers.set(trial, answer);
    }
    this.client.use.remembered += answers.size;
    const open = trials.filter(({ trial }) => !answers.has(trial));
    const lookAt = async (part: Piece[]): Promise<void> => {
      const own = open.filter(({ piece }) => part.includes(piece)).map(({ trial }) => trial);
      const size = part.reduce((sum, piece) => sum + piece.size, 0);
      const messages = await prompts.askingAgain(
        await this.settingOf(part, Math.min(this.room, size + ROOM_TO_LOOK_AGAIN)),
        own,
      );
      const answer = await this.ask(part, { messages, schema: prompts.ITEMS_SCHEMA }, ["items"]);
      for (const each of soundIn(item, answer?.items)) {
        const trial = own[each.item - 1];
        if (!trial) continue;
        answers.set(trial, each);
        await this.memory.keep(questions.get(trial), each);
      }
      if (answer && own.some((trial) => !answers.has(trial)))
        this.skip(part, "its second answer left a suspicion unjudged");
    };
    await Promise.all(partsOf([...new Set(open.map(({ piece }) => piece))], this.largestPart).map(lookAt));
    return answers;
  }

  private async settingOf(part: readonly Piece[], room: number): Promise<prompts.Setting> {
    const { interpreter, message } = this.situation;
    const imports = await importsOf(
      this.context.index,
      part.map(({ path }) => path),
      interpreter,
    );
    return {
      excerpts: await this.context.excerpts(part, room),
      message,
      facts: environmentFacts(interpreter, imports),
    };
  }

  /** An answer holds for as long as the piece reads the same, whatever else a later push changes. */
  private async questionOf({ path, lines }: Piece): Promise<unknown> {
    const excerpts = new Excerpts(this.situation.change, Infinity);
    await excerpts.add(path, [lines]);
    return [prompts.INSTRUCTIONS, await excerpts.listing()];
  }

  private async ask(
    part: readonly Piece[],
    asked: Omit<Asked, "room">,
    keys: string[],
  ): Promise<Record<string, unknown> | undefined> {
    try {
      const text = await this.limit(() => this.client.ask({ ...asked, room: TOKENS_IN_AN_ANSWER }));
      const answer = z.record(z.string(), z.unknown()).safeParse(objectIn(text ?? "", keys)).data;
      if (Array.isArray(answer?.[keys[0] ?? ""])) return answer;
      this.skip(part, text ? "its answer was not JSON of the form that was asked for" : "it gave no answer");
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      this.skip(part, error.message);
    }
    return undefined;
  }

  private skip(pieces: readonly Piece[], reason: string): void {
    const places = pieces.map(({ path, lines }) => `${path}:${lines[0]}-${lines.at(-1)}`);
    for (const place of places) this.skipped.push({ check: `${MODELS_REVIEW} of ${place}`, reason });
  }
}
