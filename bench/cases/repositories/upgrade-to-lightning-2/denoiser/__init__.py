"""Removes noise from spectra."""
