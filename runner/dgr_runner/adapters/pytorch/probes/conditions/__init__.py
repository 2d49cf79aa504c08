"""Probes of a model in another mode or on another device."""
