"""What each operating system offers for confining a process that is already running."""
