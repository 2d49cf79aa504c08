/** The workflows that `dgr-hook init github` writes. */
import { ARTIFACT_PREFIX } from "../github/runs/run-report.ts";
import { WORKFLOW_PATH } from "../github/runs/workflow.ts";

const POST_WORKFLOW_PATH = ".github/workflows/dgr-hook-post.yml";

export interface WorkflowChoices {
  action: string;
  gpu: boolean;
  shards: number;
  app: boolean;
}

const expression = (text: string): string => `\${{ ${text} }}`;

const HOSTED = {
  runner: "runs-on: ubuntu-latest",
  setUp: `
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Add the other packages that your models import. Install nothing that the pull request names:
      # an installer runs code, and it is not confined.
      - run: pip install torch torchvision numpy --index-url https://download.pytorch.org/whl/cpu
      - name: Install bubblewrap, which confines the traced code
        run: |
          sudo apt-get update -q && sudo apt-get install -qy bubblewrap
          sudo sysctl -e kernel.apparmor_restrict_unprivileged_userns=0`,
  python: "python",
};

const SELF_HOSTED = {
  runner: `# A pull request can edit this file, and so run anything on this runner. Read dgr-hook's docs/security.md first.
    runs-on: [self-hosted, linux, "${expression("vars.DGR_RUNNER || 'gpu'")}"]`,
  setUp: "",
  python: `${expression("vars.DGR_PYTHON")} # the runner's interpreter that has your packages`,
};

const NODE = `
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          package-manager-cache: false`;

function checkWorkflow({ action, gpu, shards, app }: WorkflowChoices): string {
  const { runner, setUp, python } = gpu ? SELF_HOSTED : HOSTED;
  const indices = Array.from({ length: shards }, (_, index) => index + 1).join(", ");
  const matrix = `
    strategy:
      fail-fast: false
      matrix:
        shard: [${indices}]`;
  const inputs = [
    "mode: check",
    `python: ${python}`,
    ...(shards > 1 ? [`shard: ${expression("matrix.shard")}/${shards}`] : []),
    // On a pull request, the App's check is the one that fails.
    ...(app ? [`fail-on: ${expression("github.event_name == 'pull_request' && 'never' || 'error'")}`] : []),
  ];
  return `# Runs the pull request's models, with a token that can only read. ${app ? "The dgr-hook App" : "dgr-hook-post.yml"} posts the report.
name: dgr-hook

on:
  pull_request:
  merge_group:

permissions:
  contents: read
  pull-requests: read

concurrency:
  group: dgr-hook-${expression("github.ref")}
  cancel-in-progress: true

jobs:
  trace:
    ${runner}
    timeout-minutes: 45${shards > 1 ? matrix : ""}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false${NODE}${setUp}
      - id: dgr
        uses: ${action}
        with:
          ${inputs.join("\n          ")}
      - if: ${expression("!cancelled() && steps.dgr.outputs.json != ''")}
        uses: actions/upload-artifact@v6
        with:
          name: ${ARTIFACT_PREFIX}${shards > 1 ? `-${expression("matrix.shard")}` : ""}
          path: ${expression("steps.dgr.outputs.json")}
          overwrite: true
`;
}

function postWorkflow({ action }: WorkflowChoices): string {
  return `# Posts what dgr-hook.yml found, for forks too. It can write, so it must never check out or run the pull request.
name: dgr-hook review

on:
  workflow_run:
    workflows: [dgr-hook]
    types: [completed]

permissions:
  actions: read
  checks: read
  contents: read
  pull-requests: write

concurrency:
  group: dgr-hook-post-${expression("github.event.workflow_run.head_repository.id")}-${expression("github.event.workflow_run.head_branch")}

jobs:
  post:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:${NODE}
      - uses: ${action}
        with:
          mode: post
          fail-on: never
`;
}

/** Their text, by path. */
export function workflowsFor(choices: WorkflowChoices): Map<string, string> {
  const workflows = new Map([[WORKFLOW_PATH, checkWorkflow(choices)]]);
  return choices.app ? workflows : workflows.set(POST_WORKFLOW_PATH, postWorkflow(choices));
}
