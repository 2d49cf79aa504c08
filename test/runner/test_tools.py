"""The project's own pytest and Hydra, inside a job."""

import pytest

NET = """
class Net(nn.Module):
    def __init__(self, width=4, depth=1):
        super().__init__()
        self.layer = nn.Linear(width, 2)

    def forward(self, x):
        return self.layer(x)
"""
TESTS = """
import unittest
import pytest
import torch
from net import Net

@pytest.mark.parametrize("depth", range(10))
@pytest.mark.parametrize("width", [3, 4, 5, 6, 7, 8, 9, 10])
def test_many(width, depth):
    Net(width, depth)(torch.rand(2, width))

def test_fixtures(model, monkeypatch, tmp_path, mocker):
    (tmp_path / "note").write_text("kept in scratch")
    monkeypatch.setenv("WIDTH", "4")
    model(torch.rand(2, 4))

def refuses(model, x):
    with pytest.raises(RuntimeError):
        model(x)

@pytest.mark.parametrize("width", [4, pytest.param(5, marks=pytest.mark.xfail), 6])
def test_excused(model, width):
    if width == 6:
        pytest.skip("too wide")
    model(torch.rand(2, width))
    refuses(model, torch.rand(2, 9))

class Checks:
    @pytest.mark.parametrize("width", [4, 5])
    def test_broken(self, model, width):
        model(torch.rand(2, width))

class Case(unittest.TestCase):
    def setUp(self):
        self.model = Net()

    def test_broken(self):
        self.model(torch.rand(2, 5))

    def test_broken_part(self):
        for width in (4, 5):
            with self.subTest(width=width):
                self.model(torch.rand(2, width))

def test_plain():
    Net()(torch.rand(2, 4))
"""


@pytest.fixture
def tested(project):
    project.write("net.py", NET)
    project.write("pytest.ini", "[pytest]\naddopts = --cov --junitxml=out.xml\nrequired_plugins = pytest-cov\n")
    project.write(
        "conftest.py", "import pytest, net\n@pytest.fixture(name='model')\ndef make():\n    yield net.Net()\n"
    )
    project.write("tests/test_net.py", TESTS)
    return lambda name: project.trace("tests/test_net.py", build={"test": name})


def test_a_few_varied_parameter_sets_run(tested):
    steps = tested("test_many").run["traces"][0]["steps"]
    assert [step["inputs"][0][1] for step in steps if step["op"] == "linear"] == [3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize("name", ["test_fixtures", "test_excused"])
def test_sound_tests_pass_and_write_nothing(tested, project, name):
    reply = tested(name)
    assert (reply.problems, reply.classes, reply.run["traces"][0]["stated"]) == ([], {"Net"}, True)
    assert sorted(path.name for path in project.root.iterdir()) == ["conftest.py", "net.py", "pytest.ini", "tests"]


@pytest.mark.parametrize("name", ["Checks.test_broken", "Case.test_broken", "Case.test_broken_part"])
def test_a_failure_in_the_model_is_kept(tested, name):
    assert tested(name).problems[0]["frames"][-1] == {"path": "net.py", "line": 9}


def test_a_test_still_runs_where_pytest_cannot_start(tested, project):
    project.write("conftest.py", "pytest_plugins = ['a_plugin_that_is_absent']\n")
    assert tested("test_plain").classes == {"Net"}


def test_changed_keys_are_reached_when_they_are_read(project):
    project.write("net.py", NET)
    project.write("conf/config.yaml", "defaults:\n  - _self_\n  - model: ???\n  - experiment: null\nsize: 4\nrate: 1\n")
    project.write("conf/model/net.yaml", "_target_: net.Net\nwidth: ${size}\ndepth: 1\n")
    project.write("conf/experiment/deep.yaml", "# @package _global_\nmodel:\n  depth: 2\nunread: 1\n")
    project.write(
        "train.py",
        """
        import hydra, torch

        @hydra.main(config_path="conf", config_name="config", version_base=None)
        def main(cfg):
            hydra.utils.instantiate(cfg.model)(torch.rand(2, 4))

        main()
        """,
    )
    watch = {"conf/config.yaml": [5, 6], "conf/model/net.yaml": [3], "conf/experiment/deep.yaml": [1, 3, 4]}

    def lines(sites):
        return [f"{site['path'].rpartition('/')[2]}:{site['line']}" for site in sites]

    usual = project.trace("train.py", watch=watch).run
    assert (lines(usual["reached"]), lines(usual["unreached"])) == (["config.yaml:5", "net.yaml:3"], ["config.yaml:6"])
    assert [build["hydra"] for build in usual["variants"]] == [["experiment=deep"]]
    deep = project.trace("train.py", build=usual["variants"][0], watch=watch).run
    assert lines(deep["reached"]) == ["config.yaml:5", "deep.yaml:3"]
    assert lines(deep["unreached"]) == ["config.yaml:6", "deep.yaml:4", "net.yaml:3"]


@pytest.mark.parametrize(("width", "expected"), [(784, [3, 1, 28, 28]), (800, None)])
def test_made_up_images_stay_small(project, width, expected):
    project.write(
        "dense.py",
        f"""
        class Dense(nn.Module):
            def __init__(self, input_size={width}):
                super().__init__()
                self.layer = nn.Linear(input_size, 10)

            def forward(self, x):
                batch_size, channels, width, height = x.size()
                return self.layer(x.view(batch_size, -1))
        """,
    )
    reply = project.trace("dense.py", "Dense", limits={"seconds": 30, "memoryMb": 1024})
    assert "stopped" not in reply
    assert expected is None or reply.shapes("inputs") == [expected]
