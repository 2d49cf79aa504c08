"""A disguise changes how a case is written, and nothing that it does."""

import re
import runpy
import sys
from dataclasses import replace

import pytest
from bench import score
from bench.gate.case import Case, write_folder
from bench.gate.disguise import disguised

BASE = """\
import numpy as np


def table(rows):
    first = np.zeros((rows, 2), dtype=np.float32, order="C") + np.ones(2, dtype=np.float32)
    return first.shape


def shadowed(np):
    return dict(np=np)
"""
HEAD = BASE.replace("(rows, 2)", "(rows, 3)")
ORACLE = """\
import model


def works():
    assert model.table(4)[0] == 4


def intent():
    assert model.table(4) == (4, 3)
"""
CASE = Case(
    name="set/case",
    spec={"kind": "bug", "cause": [{"path": "model.py", "line": 5, "text": "(rows, 3)"}]},
    oracle=ORACLE,
    repository="repository",
    base={"model.py": BASE.encode()},
    head={"model.py": HEAD.encode()},
    fixed={"model.py": HEAD.replace("ones(2", "ones(3").encode()},
)


@pytest.mark.parametrize("seed", range(3))
def test_a_disguised_case_is_still_valid_and_its_cause_is_the_whole_statement(seed, tmp_path):
    case = disguised(CASE, seed)
    folder = write_folder(case, tmp_path)
    assert score.validate(folder, sys.executable) == ""
    module = runpy.run_path(str(folder / "head/model.py"))
    assert "np" not in module
    assert module["shadowed"](1) == {"np": 1}

    lines = case.head["model.py"].decode().splitlines()
    first, after = (next(n for n, line in enumerate(lines, 1) if text in line) for text in ("first =", "return first"))
    assert after - first > 1
    assert [cause["line"] for cause in case.spec["cause"]] == list(range(first, after))
    assert re.sub(rb"(rows,\s+)2", rb"\g<1>3", case.base["model.py"]) == case.head["model.py"]


def test_the_seed_decides_the_disguise():
    assert disguised(CASE, 1) == disguised(CASE, 1) != disguised(CASE, 2)


@pytest.mark.parametrize(
    "needy",
    [
        replace(CASE, oracle=ORACLE + "    model.np.ones(1)\n"),
        replace(CASE, oracle=ORACLE + "    assert 'np.zeros' in open('model.py').read()\n"),
        replace(CASE, base=CASE.base | {"other.py": b"from model import np\n"}),
        replace(CASE, base=CASE.base | {"other.py": b"from model import *\nnp.ones(1)\n"}),
        replace(CASE, base={"model.py": BASE.replace("import numpy as np", "").encode()}),
    ],
    ids=["attribute", "source text", "import", "star import", "undefined"],
)
def test_a_name_that_is_needed_stays(needy):
    assert b"np.zeros(" in re.findall(rb"[\w.]+\(", disguised(needy, 0).head["model.py"])
