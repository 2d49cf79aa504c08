"""Imports a project's files from a snapshot, whatever they do at import."""
