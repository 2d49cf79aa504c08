"""Which choices stand between a run and the changed lines, and what to try for each, by its kind."""
