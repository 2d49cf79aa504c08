"""Probes of a model in another mode, in another precision or on another device."""
