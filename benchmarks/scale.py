"""Time of clustering, fusion and the gallery at two sizes, on synthetic data: python benchmarks/scale.py"""

import tempfile
from pathlib import Path

import numpy as np
from faker import Faker
from pyannote.core import Segment
from timing import measure_call_seconds, measure_command

import repere
from repere.core.analysis import FaceTrack, Sample, VoiceSegments
from repere.core.thresholds import VoiceThresholds
from repere.gallery.store import GalleryEntry
from repere.head.clustering import cluster_tracks
from repere.speaker.embedding.clustering import label_segments

VOICE_EMBEDDING_SIZE, FACE_EMBEDDING_SIZE = 256, 128
MAX_FACE_DISTANCE = 0.56

rng = np.random.default_rng(0)
Faker.seed(0)
faker = Faker(["en", "fr_FR", "de_DE", "es_ES"])
NAMES = list(dict.fromkeys(f"{faker.first_name()} {faker.last_name()}" for _ in range(12_000)))


def draw_embeddings(person_ids: np.ndarray, embedding_size: int) -> np.ndarray:
    """Return a unit vector for each of `person_ids`, near a random centroid of that person."""
    centroids = rng.normal(size=(person_ids.max() + 1, embedding_size))
    embeddings = centroids[person_ids] + rng.normal(0, 0.2, (len(person_ids), embedding_size))
    return (embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)).astype(np.float32)


def draw_turn_speakers(duration_seconds: int, turn_seconds: int) -> np.ndarray:
    """Return each turn's person id: 0 is the anchor, and a new guest appears about every two minutes."""
    start_seconds = np.arange(0, duration_seconds, turn_seconds)
    is_anchor = rng.random(len(start_seconds)) < 0.3
    return np.where(is_anchor, 0, 1 + start_seconds // 120 + rng.integers(0, 3, len(start_seconds)))


def generate_timelines(uri: str, duration_seconds: int) -> str:
    """Return the .repere text of a random show `uri`, with all four modalities."""
    name_indices = rng.permutation(len(NAMES))[: duration_seconds // 100 + 5]
    labels = [NAMES[index].replace(" ", "_") for index in name_indices]
    lines, captioned_ids = [], set()
    for turn_index, person_id in enumerate(draw_turn_speakers(duration_seconds, 8)):
        start = 8 * turn_index
        lines += [
            f"{uri} {start} {start + 7.5} {modality} {modality}#{person_id}"
            for modality in ("speaker", "head")
        ]
        if person_id not in captioned_ids or rng.random() < 0.1:
            lines.append(f"{uri} {start + 1} {start + 5} written {labels[person_id]}")
        if rng.random() < 0.1:
            lines.append(f"{uri} {start + 6} {start + 7} spoken {labels[person_id + 1]}")
        captioned_ids.add(person_id)
    return "\n".join(lines) + "\n"


def report_clustering(duration_hours: int) -> None:
    """Print the time to cluster the speech segments and the face tracks of a show of `duration_hours`."""
    turn_speakers = draw_turn_speakers(3600 * duration_hours, 4)
    embeddings = draw_embeddings(turn_speakers.repeat(2), VOICE_EMBEDDING_SIZE)
    segments = VoiceSegments(2.0 * np.arange(len(embeddings))[:, None] + [0, 2], embeddings, embeddings)
    continuity = np.arange(len(segments)) % 2 * 0.5 + 0.5  # uncertain between turns
    tracks = [
        (Segment(4 * index, 4 * index + 4), FaceTrack(np.zeros(0), np.zeros((0, 4)), np.zeros(0), embedding))
        for index, embedding in enumerate(draw_embeddings(turn_speakers, FACE_EMBEDDING_SIZE))
    ]
    voice_seconds = measure_call_seconds(label_segments, segments, continuity, VoiceThresholds())
    face_seconds = measure_call_seconds(cluster_tracks, tracks, MAX_FACE_DISTANCE)
    print(
        f"{duration_hours} h: voices clustered in {voice_seconds:.2f} s, faces in {face_seconds:.2f} s",
        flush=True,
    )


def report_fusion(show_count: int, duration_seconds: int, directory: Path) -> None:
    """Print the cost of `repere name` on `show_count` shows of `duration_seconds`, written to `directory`."""
    input_path = directory / "input.repere"
    shows = (generate_timelines(f"show{index}", duration_seconds) for index in range(show_count))
    input_path.write_text("".join(shows))
    elapsed_seconds, memory_gb = measure_command(
        "repere", "name", input_path, "--out", directory / "output.repere"
    )
    print(
        f"repere name, {show_count} show(s) of {duration_seconds // 60} min: "
        f"{elapsed_seconds:.1f} s, {memory_gb:.1f} GB",
        flush=True,
    )


def report_gallery(person_count: int, analysis: repere.Analysis, directory: Path) -> None:
    """Print the time to write a gallery of `person_count` to `directory`, and to name `analysis` with it."""
    gallery = repere.Gallery(directory / f"{person_count}.db", create=True)
    person_ids = np.arange(person_count).repeat(4)
    voice_embeddings = draw_embeddings(person_ids, VOICE_EMBEDDING_SIZE)
    face_embeddings = draw_embeddings(person_ids, FACE_EMBEDDING_SIZE)
    entries = []
    for modality, model_id, embeddings, variance in (
        ("speaker", "ge2e", voice_embeddings, None),
        ("head", "dlib", face_embeddings, 0.0),
    ):
        for person_id, embedding in zip(person_ids, embeddings, strict=True):
            sample = Sample(Segment(0, 5), embedding[None], variance=variance)
            entries.append(
                GalleryEntry(NAMES[person_id], modality, model_id, "synthetic", "synthetic", sample)
            )
    write_seconds = measure_call_seconds(gallery.add_entries, entries)
    naming_seconds = measure_call_seconds(repere.name, analysis, gallery=gallery)
    print(
        f"a gallery of {person_count:,}: written in {write_seconds:.1f} s, "
        f"a clip named in {naming_seconds:.1f} s",
        flush=True,
    )


def main() -> None:
    """Run every measurement at a base size and at four times that size."""
    for duration_hours in (12, 48):
        report_clustering(duration_hours)
    with tempfile.TemporaryDirectory() as directory:
        for show_count, duration_seconds in ((1, 3600), (1, 4 * 3600), (250, 600), (1000, 600)):
            report_fusion(show_count, duration_seconds, Path(directory))
        analysis = repere.identify(
            Path(repere.__file__).with_name("demo") / "synthetic_news.mp4", repere.configure("voice=ge2e")
        ).analysis
        for person_count in (2500, 10_000):
            report_gallery(person_count, analysis, Path(directory))


if __name__ == "__main__":
    main()
