"""Embeddings of pollen grains from slide crops."""
