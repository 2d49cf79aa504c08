"""Relations between two runs of the same model, one law to a module. engine.py tries them."""
