"""Runs witnesses as plain Python would, and says what each did. It never searches, and replaces nothing."""
