"""Probes of what a loss is given."""
