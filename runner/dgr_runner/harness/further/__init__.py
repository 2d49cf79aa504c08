"""Calls beyond a model's main one: its other methods, free functions, plain classes, options and edges."""
