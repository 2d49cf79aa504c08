"""Tries the laws on the call that a use makes, in any framework, and writes a witness for each that is broken."""
