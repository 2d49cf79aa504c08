"""JAX: Flax linen, Flax NNX and plain functions over a parameter tree."""
