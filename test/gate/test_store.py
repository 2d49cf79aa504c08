"""Cases come out of the store as they went in."""

from dataclasses import replace

import pytest
from bench.gate import store
from bench.gate.case import Case, GateError, read_folder, write_folder
from bench.gate.packing import pack

SPEC = {"kind": "bug", "cause": [{"path": "a.py", "line": 1, "text": 'x = "é"'}], "base_works": False}
CASE = Case("set/one", SPEC, "def works():\n    pass\n", "shared", {"a.py": b"x = 1\n"}, {"a.py": b"x = 2\n"}, {})

CONTENTS = {
    "crlf": b"a\r\nb\r\n",
    "lone return": b"a\rb\n\x0c\n",
    "no last newline": b"a\nb",
    "empty": b"",
    "binary": b"\x89PNG\xff\x00\n",
    "quotes": b"\n'''a''' \"\"\"b\"\"\" \\n \n",
    "like a diff": b"-- a\n++ b\n@@ -1 +1 @@\n",
}


@pytest.mark.parametrize("content", CONTENTS.values(), ids=CONTENTS)
def test_any_file_survives_packing_whatever_it_replaces(content, tmp_path):
    base = {f"dir/{name}": old for name, old in CONTENTS.items()}
    case = replace(CASE, base=base, head=dict.fromkeys([*base, "new é"], content), fixed=base)
    pack(case, tmp_path / "store")
    folder = write_folder(store.load(case.name, tmp_path / "store"), tmp_path)
    assert replace(read_folder(folder), repository=case.repository) == case


def test_cases_share_an_equal_base_and_never_overwrite_another(tmp_path):
    pack(CASE, tmp_path)
    pack(replace(CASE, name="set/two", repository="two"), tmp_path)
    assert store.load("set/two", tmp_path).repository == "shared"
    with pytest.raises(GateError, match="differs from the stored repository shared"):
        pack(replace(CASE, name="set/three", base={"a.py": b"x = 3\n"}), tmp_path)


def test_an_edit_to_a_repository_that_breaks_a_case_names_it(tmp_path):
    pack(CASE, tmp_path)
    (tmp_path / "repositories/shared/a.py").write_text("y = 1\n")
    with pytest.raises(GateError, match=r"set/one: .*a\.py"):
        store.load("set/one", tmp_path)


def test_cases_are_selected_by_set_name_or_path(tmp_path):
    for name in ("set/one", "set/two", "set-second/one"):
        pack(replace(CASE, name=name), tmp_path)
    assert store.select(["set"], tmp_path) == store.select([f"{tmp_path}/set/"], tmp_path) == ["set/one", "set/two"]
    assert store.select(["set/two"], tmp_path) == store.select([f"{tmp_path}/set/two.toml"], tmp_path) == ["set/two"]
    with pytest.raises(GateError, match="no case or set is called three"):
        store.select(["three"], tmp_path)


def test_every_stored_case_opens_and_its_causes_stand_where_it_says():
    cases = [store.load(name) for name in store.all_names()]
    assert len(cases) >= 308
    for case in cases:
        for cause in case.spec.get("cause", []):
            lines = (case.base | case.head)[cause["path"]].decode().splitlines()
            assert cause["text"] in lines[cause["line"] - 1], case.name
