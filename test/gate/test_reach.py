"""The measure of reach, through the real command."""

import json
import subprocess
import sys
from pathlib import Path

from bench.reach import ranked_reasons

REACH = Path(__file__).parents[2] / "bench/reach.py"
NET = """import torch


class Net(torch.nn.Module):
    def forward(self, x):
        y = x.relu()
        if x.numel() < 0:
            y = y.relu()
        return y
"""


def commit(folder, name, text):
    (folder / name).write_text(text)
    git = ["git", "-C", str(folder), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", name]):
        subprocess.run([*git, *arguments], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def test_a_commit_in_which_no_line_is_counted_scores_nothing(tmp_path):
    clone = tmp_path / "mirrors/some+one"
    clone.mkdir(parents=True)
    hashes = [commit(clone, *each) for each in [("n.py", NET), ("n.py", NET.replace("relu", "tanh")), ("a.md", "a")]]
    about = {"repo": "some/one", "framework": "torch", "field": "vision"}
    commits = [{"id": f"c{n}", "base": hashes[n], "head": hashes[n + 1], **about} for n in range(2)]
    (tmp_path / "commits.jsonl").write_text("\n".join(map(json.dumps, commits)))

    command = [sys.executable, REACH, "commits.jsonl", "mirrors", "results"]
    lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert [line.split(" in ")[0] for line in lines[:2]] == ["c0: 50%", "c1: 0%"]
    assert "lines run, all: 25% over 2" in lines
    assert lines[-2:] == ["   1  50.0%  not taken for deep-learning code", "   1  25.0%  guard"]


def test_reasons_rank_by_repositories_and_quote_nothing_of_them():
    def result(why, lines, reason=None):
        models = [{"path": "n.py", "status": "skipped", "reason": reason}] if reason else []
        counts = {"changed": 4, "notRun": [{"path": "n.py", "lines": lines, "why": why}]}
        return {"report": {"lines": counts, "models": models, "skipped": []}}

    results = [
        *[({"repo": "a"}, result("guard", [1, 2, 3, 4]))] * 2,
        ({"repo": "a"}, result("untraced", [1], "the package `one` is not installed (ImportError: one)")),
        ({"repo": "b"}, result("untraced", [1], "the package `two` is not installed\nimport two")),
    ]
    assert ranked_reasons(results) == [(2, 0.125, "untraced: the package X is not installed"), (1, 0.5, "guard")]
