"""Writes a snapshot of a library that this interpreter can import: `python extract.py FOLDER LIBRARY [RELEASE]`."""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
import warnings
from pathlib import Path

import policy
from describe import Describer
from facts import FORMAT_VERSION
from options import add_options
from walk import Walk, try_import


def extract(folder: Path, library: str, release: str = "") -> None:
    root = importlib.import_module(library)
    # conda-forge's builds of a release call themselves "0.14.1a0" or "2.0.0.post4".
    release = re.sub(r"(\+|\.post).*", "", release or re.sub(r"a0\b", "", str(root.__version__)))
    for module in policy.SUBCLASS_MODULES.get(library, ()):
        try_import(module)
    scopes = Describer(Walk(library)).scopes()
    add_options(library, scopes)
    snapshot = {"version": FORMAT_VERSION, "library": library, "release": release, "scopes": scopes}
    (folder / f"{library}-{release}.json").write_text(json.dumps(snapshot, sort_keys=True))


if __name__ == "__main__":
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    warnings.simplefilter("ignore")
    extract(Path(sys.argv[1]), *sys.argv[2:])
