"""The gate: stored cases, their disguises, and the recorded verdicts that no change may make worse."""
