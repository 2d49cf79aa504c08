"""Predicts each next reading of a glucose monitor from the readings so far."""
