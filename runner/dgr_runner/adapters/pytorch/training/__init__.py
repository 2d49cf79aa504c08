"""Gets a training step to run where the project has no data."""
