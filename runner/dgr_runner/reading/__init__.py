"""What the project's signatures and source say, without running them."""
