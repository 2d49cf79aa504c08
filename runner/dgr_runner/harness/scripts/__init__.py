"""Runs the project's scripts and tests briefly."""
