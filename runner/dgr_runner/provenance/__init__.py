"""Remembers where each size came from."""
