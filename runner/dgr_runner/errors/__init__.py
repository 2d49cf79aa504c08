"""What an error says, apart from its wording."""
