"""Sorts support messages by intent."""
