"""The search that building and calling share."""
