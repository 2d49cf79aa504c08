"""What a run did, in terms that no framework owns."""
