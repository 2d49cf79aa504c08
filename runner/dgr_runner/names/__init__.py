"""What an identifier suggests. It is good only for proposing a value that a run then confirms."""
