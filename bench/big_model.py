#!/usr/bin/env python3
"""Traces a Llama of 70 billion parameters at full depth, and reports the peak memory. Needs transformers."""

from __future__ import annotations

import resource
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:1] = [str(HERE.parent), str(HERE.parent / "runner")]

from bench.tracing.jobs import Jobs  # noqa: E402

MOST_MEGABYTES = 2048
PROJECT = """
from torch import nn
from transformers import LlamaConfig, LlamaForCausalLM


class Assistant(nn.Module):
    def __init__(self):
        super().__init__()
        config = LlamaConfig(
            vocab_size=128256,
            hidden_size=8192,
            intermediate_size=28672,
            num_hidden_layers=80,
            num_attention_heads=64,
            num_key_value_heads=8,
        )
        self.llama = LlamaForCausalLM(config)
        assert sum(parameter.numel() for parameter in self.parameters()) > 70e9

    def forward(self, input_ids, attention_mask):
        return self.llama(input_ids=input_ids, attention_mask=attention_mask).logits
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as scratch:
        Path(root, "model.py").write_text(PROJECT)
        started = time.monotonic()
        jobs = Jobs(Path(root), Path(scratch), Path(scratch), seconds=600)
        reply = jobs.run({"framework": "pytorch", "path": "model.py", "name": "Assistant"}, [])
    if "run" not in reply:
        raise SystemExit(f"not traced: {reply}")
    calls = reply["run"]["traces"][1:]
    for trace in reply["run"]["traces"]:
        if problem := trace.get("failure") or trace.get("skipped"):
            raise SystemExit(f"{trace['key']}: {problem}")
    for trace in calls:
        print(f"{trace['key']}: {trace['inputs'][0]['shape']} -> {trace['outputs'][0]['shape']}")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"peak memory {megabytes:.0f} MB, {usage.ru_utime + usage.ru_stime:.0f} s of CPU in the job", end="")
    print(f", {time.monotonic() - started:.0f} s in all")
    if not calls or megabytes > MOST_MEGABYTES:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
