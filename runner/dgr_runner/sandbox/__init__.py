"""Keeps a project's code from changing anything: the operating system refuses, and the rest lets the code go on."""
