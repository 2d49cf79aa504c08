"""One adapter for each framework. Nothing outside this package names a framework's types."""
