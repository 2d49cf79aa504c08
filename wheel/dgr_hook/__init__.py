"""The `dgr-hook` command. It offers nothing to import."""
