"""Probes of values that end up where they do not belong."""
