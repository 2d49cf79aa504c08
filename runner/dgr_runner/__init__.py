"""Builds, calls and traces a project's models, in the project's own interpreter."""
