"""Values that we make up, and the recipes that describe them."""
