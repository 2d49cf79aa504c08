"""What the benchmarks of tracing share."""
