"""Writes witnesses for changed definitions that nothing else ran. It proposes them, and gives no verdict."""
