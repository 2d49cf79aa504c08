import { type Reviewed, reviewed, type Story } from "../frameworks/support.ts";

/** One check for all the tests of a file, which the first of them makes. */
export function sharedReview(stories: Record<string, Story>): () => Promise<Reviewed> {
  let result: Promise<Reviewed> | undefined;
  return () => {
    result ??= reviewed(stories, []);
    return result;
  };
}

export const modelIn = ({ report }: Reviewed, path: string) => report.models.find((model) => model.path === path);
