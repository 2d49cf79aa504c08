"""What the Keras and JAX adapters share. Neither framework has a hook for operations, and both follow NumPy."""
