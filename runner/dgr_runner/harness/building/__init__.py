"""Finds the arguments with which a model can be built."""
