import type { Situation } from "./situation.ts";
import { STRATEGIES } from "./strategies/all.ts";
import { type Proposal, type Proposed, type Strategy, TIERS } from "./strategy.ts";

const MOST_FROM_A_STRATEGY = 12;

export interface Candidate extends Proposal {
  strategy: Strategy;
}

function asProposal(proposed: Proposed): Proposal {
  return proposed && "splices" in proposed ? proposed : { splices: [proposed ?? []].flat() };
}

/** Tier by tier. Within one the strategies take turns, so that none waits behind all the guesses of another. */
export function candidatesFor(situation: Situation, strategies = STRATEGIES): Candidate[] {
  const { symptoms, problem } = situation;
  const asked = strategies.filter(
    ({ frameworks, handles }) =>
      frameworks?.includes(problem.comparison.target.framework.name) !== false &&
      handles.some((each) => symptoms.includes(each)),
  );
  const offers = asked.map((strategy) =>
    strategy
      .propose(situation)
      .map((proposed) => ({ tier: strategy.tier, ...asProposal(proposed), strategy }))
      .filter(({ splices }) => splices.length > 0)
      .slice(0, MOST_FROM_A_STRATEGY),
  );
  return Object.keys(TIERS).flatMap((name) =>
    offers
      .flatMap((offer) => [...offer.filter(({ tier }) => tier === name).entries()])
      .sort(([a], [b]) => a - b)
      .map(([, candidate]) => candidate),
  );
}
