"""Generative rain fields."""
