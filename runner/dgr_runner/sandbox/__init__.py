"""Keeps a project's code from changing anything by accident."""
