"""Relations between two runs of one call, for any framework. One law to a module; engine.py tries them."""
