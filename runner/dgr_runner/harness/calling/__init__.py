"""Finds the inputs with which a model can be called."""
