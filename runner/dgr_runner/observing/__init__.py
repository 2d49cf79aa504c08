"""What the executor can watch in a witness, beside its lines."""
