"""Records what a call computes, so that base and head can be compared although they run in two processes."""
