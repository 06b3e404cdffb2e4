"""Fixtures for the tests of ebd."""

from importlib import resources
from pathlib import Path

import numpy as np
import pytest
import torch
from phrases import write_corpus

import ebd
from avcore.media.decoder import Media
from ebd.cli.parser import main
from ebd.schmm.utterances import read_utterances


@pytest.fixture(scope="session")
def demo_files():
    """The demo's synthetic recordings, by stem."""
    return {path.stem: path for path in Path(str(resources.files("ebd") / "demo")).glob("*.opus")}


@pytest.fixture(scope="session")
def demo_audio(demo_files):
    """The 16 kHz samples of `demo_files`."""
    return {name: np.concatenate(list(Media.open(path).iter_audio())) for name, path in demo_files.items()}


@pytest.fixture(scope="session")
def enrolment(demo_files):
    """The default system's enrolment of the demo's target speaker."""
    return ebd.enrol([demo_files["enrol_1"], demo_files["enrol_2"]])


@pytest.fixture(scope="session")
def run_ebd():
    """A function that runs the `ebd` command in this process and returns its exit status."""
    return lambda *arguments: main([str(argument) for argument in arguments])


@pytest.fixture(scope="session")
def enrolment_path(run_ebd, demo_files, tmp_path_factory):
    """The same enrolment as `enrolment`, written by `ebd enrol`."""
    path = tmp_path_factory.mktemp("enrolments") / "owner.ebd"
    assert run_ebd("enrol", demo_files["enrol_1"], demo_files["enrol_2"], "--out", path) == 0
    return path


@pytest.fixture(scope="session")
def stored_data_directory():
    """The directory of files that earlier releases wrote."""
    return Path(__file__).parents[1] / "data"


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    """The manifest of a synthetic corpus."""
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def utterances(demo_files, manifest):
    """SCHMM utterances of different lengths."""
    paths = [*sorted(demo_files.values()), *sorted(manifest.parent.glob("[01]-0-*.wav"))]
    return read_utterances(paths, torch.device("cpu"))
