"""Finds how to build and call a model."""
