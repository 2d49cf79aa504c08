/** What a project's own identifier suggests. It only proposes: a run has to confirm whatever follows from it. */
const WORDS = {
  model: "model models net network",
  loss: "loss losses criterion criteria crit entropy mse bce nll kl",
  randomKey: "rng prng key",
  trainingFlag: "train training",
  rate: "drop dropout droprate p rate prob probability",
  probabilities: "prob probs probability probabilities confidence confidences confident",
  carriedState:
    "h hx hc h0 c hid hidden state states mem mems memory carry cache prev previous last context running ema avg mean center centers centre centres queue bank",
  entryPoint: "main train training run test",
  batch: "batch batchsize bs bsz",
  image: "image img im input crop",
  size: "size side shape res",
  resolution: "resolution imsize imgsz",
  layerCount: "layers nlayers",
};

const wordsIn = (text: string): string[] => text.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+\d*/g) ?? [];

/** Whole words count, so `lossless` does not suggest a loss and `trainLoss` does. */
export function suggests(identifiers: string | undefined, meaning: keyof typeof WORDS): boolean {
  const known = WORDS[meaning].split(" ");
  const forms = wordsIn(identifiers ?? "").flatMap((word) => [word, word.replace(/\d+$/, "")]);
  return forms.some((word) => known.includes(word.toLowerCase()));
}
