"""Probes of whether every weight gets trained."""
