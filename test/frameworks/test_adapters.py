"""The Keras and JAX adapters, through one real runner."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

RUNNER = Path(__file__).resolve().parents[2] / "runner"


@pytest.fixture(scope="module")
def zygote():
    command = [sys.executable, "-B", "-m", "dgr_runner"]
    with subprocess.Popen(command, cwd=RUNNER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process


@pytest.fixture
def trace(zygote, tmp_path):
    def run(framework, source, name=None, explain=False):
        root, scratch = tmp_path / "project", tmp_path / "scratch"
        root.mkdir(), scratch.mkdir()
        (root / "train.py").write_text(textwrap.dedent(source).lstrip("\n"))
        job = {
            **{"root": str(root), "scratch": str(scratch), "workTree": None, "cache": None, "device": "cpu"},
            **{"calls": [], "watch": {}, "related": [], "search": True, "probe": True, "explain": explain},
            "limits": {"seconds": 170, "memoryMb": 4096},
            "build": {"framework": framework, "path": "train.py", **({"name": name} if name else {})},
        }
        reply = {"again": True}
        while "again" in reply:
            print(json.dumps({"version": 2, "id": 1, "job": job}), file=zygote.stdin, flush=True)
            reply = json.loads(zygote.stdout.readline())
        assert "run" in reply, reply
        return reply["run"]["traces"]

    return run


def problems(traces):
    return [
        trace.get("failure") or trace["skipped"]["reason"]
        for trace in traces
        if "failure" in trace or "skipped" in trace
    ]


def sizes_and_lines(trace):
    """The two sizes that disagree, each with the line where it was first written."""

    def written(index):
        origin = trace["origins"][index]
        return written(origin["parents"][0]) if origin["parents"] else (origin["value"], origin["span"]["line"])

    return [written(trace["failure"]["mismatch"][side]) for side in ("expected", "actual")]


@pytest.mark.parametrize("backend", ["jax", "torch"])
def test_fit_takes_its_step_on_the_backend_that_the_script_chooses(trace, backend):
    source = f"""
        import os
        os.environ["KERAS_BACKEND"] = "{backend}"
        import keras, numpy as np
        model = keras.Sequential([keras.Input((6,)), keras.layers.Dense(4, name=keras.backend.backend())])
        model.compile("sgd", loss="mse")
        model.fit(np.zeros((40, 6)), np.zeros((40, 7)), epochs=1_000_000)
    """
    script, call, _ = trace("keras", source, explain=True)
    assert script["failure"]["step"]["site"]["line"] == 5
    assert sizes_and_lines(script) == [(7, 6), (4, 4)]
    assert [step["layer"] for step in call["steps"]][1:] == [backend]


def test_a_file_that_fits_at_import_does_not_train(trace):
    source = """
        import os
        os.environ["KERAS_BACKEND"] = "jax"
        import keras, numpy as np
        def build():
            return keras.Sequential([keras.Input((6,)), keras.layers.Dense(2)])
        def endless(y_true, y_pred):
            os._exit(1)
        model = build()
        model.compile("sgd", loss=endless)
        model.fit(np.zeros((40, 6)), np.zeros((40, 2)))
    """
    traces = trace("keras", source, "build")
    assert problems(traces) == []
    assert traces[1]["outputs"][0]["shape"] == [3, 2]


def test_a_script_never_loads_an_older_model_in_place_of_the_one_that_it_saved(trace, tmp_path):
    older = tmp_path / "older.keras"
    older.write_text("an older model")
    source = f"""
        import os
        os.environ["KERAS_BACKEND"] = "jax"
        import keras
        keras.Sequential([keras.Input((6,)), keras.layers.Dense(2)]).save({str(older)!r})
        if os.path.exists({str(older)!r}):
            os._exit(1)
    """
    assert problems(trace("keras", source)) == []
    assert older.read_text() == "an older model"


def test_a_scan_whose_carry_changes_size_names_both_sizes(trace):
    source = """
        import jax, jax.numpy as jnp
        def run(params, xs):
            start = jnp.zeros(8)
            return jax.lax.scan(lambda h, x: (x @ params["w"], None), start, xs)[0]
        weights = {"w": jnp.ones((2, 12))}
        jax.jit(run)(weights, jnp.ones((5, 2)))
    """
    script = trace("jax", source, explain=True)[0]
    assert script["failure"]["step"]["op"] == "scan"
    assert sizes_and_lines(script) == [(8, 3), (12, 5)]


def test_a_loss_that_broadcasts_is_seen_and_one_that_means_to_is_not(trace):
    source = """
        import jax, jax.numpy as jnp
        def predict(params, x):
            return x @ params["w"]
        def loss(params, x, y):
            apart = predict(params, x)[:, 0][:, None] - y
            return apart.sum() + ((predict(params, x) - y) ** 2).mean()
        jax.grad(loss)({"w": jnp.ones((2, 1))}, jnp.ones((5, 2)), jnp.ones(5))
    """
    (seen,) = trace("jax", source)[0]["probed"]["observations"]
    assert (seen["rule"], seen["sites"][0]) == ("loss-broadcast", {"path": "train.py", "line": 6})
