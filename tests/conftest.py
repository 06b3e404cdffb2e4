"""Fixtures and the Hypothesis profile that all tests share."""

import os
from importlib import resources
from pathlib import Path

import pytest
from hypothesis import settings

from avcore.io.atomic import write_files
from avcore.models.hub import find_model_file
from avcore.models.voice.selection import CAMPPLUS_FILE, _get_failure_marker, select_default_voice_model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated_state_directory(tmp_path_factory):
    """Redirect XDG_STATE_HOME, so that no test writes to the user's state directory."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session", autouse=True)
def isolated_cache_directory(tmp_path_factory):
    """Redirect XDG_CACHE_HOME, with CAM++'s download marked as failed, so that no test tries it."""
    if campplus_path := find_model_file(CAMPPLUS_FILE):
        os.environ.setdefault("REPERE_EBD_MODEL_DIR", str(campplus_path.parent))
    user_cache = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser()
    os.environ.setdefault("HF_HOME", str(user_cache / "huggingface"))
    os.environ.setdefault("TORCH_HOME", str(user_cache / "torch"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    write_files({_get_failure_marker(): b""})
    select_default_voice_model()  # It logs a fallback once, and no test should capture that.


@pytest.fixture(scope="session")
def requires_campplus():
    """Skip the test unless CAM++ is on this machine."""
    if not find_model_file(CAMPPLUS_FILE):
        pytest.skip("needs CAM++'s weights: run `repere download`, or set REPERE_EBD_MODEL_DIR")


@pytest.fixture(params=["campplus", "ge2e"])
def voice_model(request):
    """The name of each default voice model."""
    if request.param == "campplus":
        request.getfixturevalue("requires_campplus")
    return request.param


@pytest.fixture(scope="session")
def data_root():
    """The directory of the evaluation data. The test is skipped if it does not exist."""
    directory = Path(os.environ.get("DATA_ROOT", Path(__file__).parents[2] / "shared/data"))
    if not directory.is_dir():
        pytest.skip(f"the evaluation data is not at {directory}; set DATA_ROOT")
    return directory


@pytest.fixture(scope="session")
def demo_clip():
    """The path of the synthetic news video that `repere demo` analyses."""
    return Path(str(resources.files("repere") / "demo/synthetic_news.mp4"))
