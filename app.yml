# The manifest from which `dgr-hook app --register URL` makes the App. GitHub reads it only then.
name: dgr-hook
description: Reviews changes to deep-learning code, names the line that broke a model and suggests a patch that it ran.
public: false

default_permissions:
  metadata: read
  # Fetches the workflow's report. Write is only for `/dgr recheck`.
  actions: write
  checks: write
  # Reads the changed files. Write is only for Apply.
  contents: write
  # Hears commands in the conversation.
  issues: read
  merge_queues: read
  pull_requests: write

default_events:
  - check_run
  - check_suite
  - issue_comment
  - merge_group
  - pull_request
  - pull_request_review_comment
  - workflow_run
