"""Faults that raise nothing, one probe to a module. suite.py runs them."""
