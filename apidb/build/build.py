"""Rebuilds apidb/data from the releases in releases.json. Needs micromamba.

Environments and snapshots are kept in the work folder, so a second run only does what is missing.
"""

from __future__ import annotations

import argparse
import subprocess
from pathlib import Path

from environments import environments
from shards import write_database

HERE = Path(__file__).resolve().parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder with room for about 25 GB")
    parser.add_argument("--use", action="append", default=[], metavar="NAME=PYTHON", help="an environment you have")
    arguments = parser.parse_args()
    existing = dict(pair.split("=", 1) for pair in arguments.use)
    work = arguments.work.resolve()
    snapshots = work / "snapshots"
    snapshots.mkdir(parents=True, exist_ok=True)
    for environment in environments():
        done = snapshots / f"{environment.name}.done"
        if not done.exists():
            python = existing.get(environment.name) or environment.python(work)
            # A process for each, so that a library's facts do not depend on what else was imported.
            for library in environment.read:
                print(f"{environment.name}: {library}", flush=True)
                subprocess.run([python, HERE / "extract.py", snapshots, library], check=True)
            done.touch()
    write_database(snapshots, HERE.parent / "data")


if __name__ == "__main__":
    main()
