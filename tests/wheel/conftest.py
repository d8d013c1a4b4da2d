import os

import fumehood
import pytest


@pytest.fixture
def runtime(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FUMEHOOD_STORE", str(tmp_path / "store"))
    return fumehood.Runtime()


@pytest.fixture
def probing():
    """Makes a call of the probe."""
    return lambda *steps, **more: {
        "guest": os.environ["PROBE"],
        "tool": "steps",
        "input": {"steps": steps},
        **more,
    }
