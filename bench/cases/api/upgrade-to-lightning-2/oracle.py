from pathlib import Path


def works():
    from denoiser.fit import fit

    assert fit().global_step > 0


def intent():
    from denoiser.fit import fit

    assert "lightning==2.6.6" in Path("pyproject.toml").read_text()
    assert fit().max_epochs == 1
