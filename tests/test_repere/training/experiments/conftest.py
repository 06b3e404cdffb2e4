"""Fixtures that run experiments in the test process, on synthetic corpora."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hydra import compose, initialize_config_module
from staging import make_analysis, make_caption, make_face, make_voice

from avcore.cli.overrides import to_hydra_override
from avcore.training.runner import run_experiment
from repere.core.analysis import build_written_timeline
from repere.core.identity import get_tracks, get_turns
from repere.gallery.store import GalleryEntry
from repere.training.data.corpus import VideoCorpus

NAMES = {
    "a": "Anna Lambert",
    "b": "Boris Quinn",
    "c": "Clara Osei",
    "d": "Daniel Fuchs",
    "e": "Elena Marquez",
    "f": "Farid Zhou",
    "g": "Greta Novak",
    "h": "Hugo Silva",
}
TURN_SECONDS = 10
EMBEDDING_NOISE = 0.03


@pytest.fixture
def run_in_process(tmp_path):
    """Return a function that runs an experiment of conf/ into `tmp_path`, and returns its metrics.json."""

    def run_named_experiment(name, *overrides):
        overrides = [f"experiment={name}", f"cache={tmp_path / 'cache'}", "device=cpu", *overrides]
        with initialize_config_module("avcore_conf", version_base="1.3"):
            config = compose("run", [to_hydra_override(override) for override in overrides])
        run_experiment(config, tmp_path, overrides)
        return json.loads((tmp_path / "metrics.json").read_text())

    return run_named_experiment


class SyntheticVideos:
    """Writes video corpora whose analyses are synthesised instead of decoded.

    A show is a string of people, such as "aBc", each of whom speaks on screen for `TURN_SECONDS`. An
    upper-case letter is a person with a caption. Every embedding has independent noise.
    """

    def __init__(self, root):
        self.analyses = {}
        self._root = root
        self._rng = np.random.default_rng(0)

    def write_corpus(self, directory_name, **people_by_uri):
        directory = self._root / directory_name
        directory.mkdir()
        reference_lines, uem_lines = [], []
        for uri, people in people_by_uri.items():
            (directory / f"{uri}.mp4").touch()
            self.analyses[uri] = self.make_show(uri, people)
            for index, person in enumerate(people):
                start, label = index * TURN_SECONDS, NAMES[person.lower()].replace(" ", "_")
                for modality in ["speaker", "head"] + ["written"] * person.isupper():
                    reference_lines.append(f"{uri} {start} {start + TURN_SECONDS} {modality} {label}\n")
                uem_lines += [f"{uri} 1 {start + offset}.5 {start + offset}.54\n" for offset in (2, 7)]
        (directory / "reference.repere").write_text("".join(reference_lines))
        (directory / "frames.uem").write_text("".join(uem_lines))
        return directory

    def make_show(self, uri, people):
        voices, faces, captions = [], [], []
        for index, letter in enumerate(people):
            person, start, end = letter.lower(), index * TURN_SECONDS, (index + 1) * TURN_SECONDS
            span, cluster, embedding = make_voice(person, start, end)
            embedding = self._add_noise(embedding)
            voices.append((span, cluster, embedding / np.linalg.norm(embedding)))
            span, cluster, face = make_face(person, start, end, speaking_span=(start, end))
            faces.append((span, cluster, replace(face, embedding=self._add_noise(face.embedding))))
            if letter.isupper():
                captions.append(make_caption(NAMES[person], start + 1, start + 5))
        analysis = make_analysis(voices, faces, captions, uri=uri)
        return replace(analysis, written=build_written_timeline(captions))

    def get_entries(self, uri):
        analysis = self.analyses[uri]
        return [
            GalleryEntry(NAMES[member.cluster], modality, model_id, uri, f"{uri}.mp4", member.to_sample())
            for modality, model_id, members in (
                ("speaker", "ge2e", get_turns(analysis)),
                ("head", "dlib", get_tracks(analysis)),
            )
            for member in members
        ]

    def _add_noise(self, embedding):
        return embedding + EMBEDDING_NOISE * self._rng.normal(size=embedding.shape)


@pytest.fixture
def synthetic_videos(tmp_path, monkeypatch):
    """Replace the decoding of a `VideoCorpus`, which data/test_corpus.py covers, by `SyntheticVideos`."""
    videos = SyntheticVideos(tmp_path)

    def analyse_videos(corpus, models, cache_root):
        models.settings.voice.get_cache_key()  # As in the real analysis, missing weights raise ModelError.
        return {uri: videos.analyses[uri] for uri in corpus.video_paths}

    def extract_entries(corpus, models, cache_root):
        return {uri: videos.get_entries(uri) for uri in corpus.video_paths}

    monkeypatch.setattr(VideoCorpus, "analyse_videos", analyse_videos)
    monkeypatch.setattr(VideoCorpus, "extract_entries", extract_entries)
    return videos
