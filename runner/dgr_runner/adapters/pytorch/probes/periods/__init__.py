"""Probes of what happens over an accumulation period or an epoch: clipping, schedules, metrics and checkpoints."""
