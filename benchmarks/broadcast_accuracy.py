"""The real-television tables of docs/results.md: python benchmarks/broadcast_accuracy.py DATA_ROOT"""

import argparse
import csv
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from pyannote.core import Segment
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from scipy.stats import mannwhitneyu

import repere
from avcore.dsp.constants import FRAME_RATE_HZ
from avcore.media.decoder import Media
from repere.core.analysis import Analysis
from repere.core.identity import Member, Turn, get_tracks
from repere.core.names import get_name_key
from repere.fusion.log_linear import model, propagation
from repere.fusion.log_linear.active_speaker import CONFIDENT_SPEAKING_SCORE, ActiveSpeakerScorer
from repere.fusion.log_linear.features import membership
from repere.pipeline.identification import LazyAnalyses
from repere.pipeline.naming import NamingResources, name_shows

type Labels = Mapping[str, Any]  # one video's entry in labels.json

CONFIDENCE_EDGES = (0.0, 0.7, 0.9, 1.0)
PRIOR_SIGMA = 1.0  # of each membership weight
WINDOW_SECONDS = 3.0  # of a face's speech, about the duration of a caption
AUDIO_SHIFTS_SECONDS = (-7.3, -3.7, 2.3, 5.1)


class Show(NamedTuple):
    """One labelled video."""

    analysis: Analysis
    labels: Labels


class Trial(NamedTuple):
    """A named turn or track that covers a labelled time."""

    features: np.ndarray
    confidence: float
    is_correct: bool


@dataclass(frozen=True)
class Ablation:
    """A cue, and the change to the analysis or to the fusion that removes it."""

    cue: str
    edit_analysis: Callable[[Analysis], Analysis] = lambda analysis: analysis
    patch_fusion: Callable[[], AbstractContextManager[object]] = nullcontext


def replace_faces(analysis: Analysis, get_changes: Callable[[int], dict[str, Any]]) -> Analysis:
    """Return `analysis` with the fields that `get_changes(frame_count)` returns set on each face track."""
    faces = {key: replace(face, **get_changes(len(face.times))) for key, face in analysis.face_tracks.items()}
    return replace(analysis, face_tracks=faces)


ABLATIONS = (
    Ablation(
        "pooling of captions over the show",
        patch_fusion=lambda: patch.object(
            propagation, "pool_assignments", lambda assignments, *_: assignments
        ),
    ),
    Ablation(
        "the show's audio-video lag",
        patch_fusion=lambda: patch.object(
            propagation, "ActiveSpeakerScorer", lambda loudness, _: ActiveSpeakerScorer(loudness)
        ),
    ),
    Ablation(
        "jaw motion",
        lambda analysis: replace_faces(analysis, lambda count: {"jaw_motion": np.full(count, np.nan)}),
    ),
    Ablation("insets", lambda analysis: replace_faces(analysis, lambda _: {"is_inset": False})),
    Ablation("shot cuts", lambda analysis: replace(analysis, cut_times=())),
    Ablation("repair of damaged captions", lambda analysis: replace(analysis, damaged_captions=())),
    Ablation("spoken names", lambda analysis: replace(analysis, mentions=(), spoken=analysis.spoken.empty())),
    Ablation(
        "the floor for each appearance",
        patch_fusion=lambda: patch.object(model, "_detach_doubtful_members", lambda *_: []),
    ),
)


def get_expected_keys(labels: Labels, field: str, time: float) -> set[str]:
    """Return the keys of the names that `labels[field]`, "seen" or "speaking", has at `time`."""
    return {get_name_key(name) for name, times in labels[field].items() if time in times}


def count_outcomes(result: repere.Result, labels: Labels) -> Counter[str]:
    """Return the numbers of expected, correct and wrong people, heads and speakers in `result`.

    Only captioned people are labelled. So a head is scored only if it has one of their names, and a speaker
    only while one of them speaks.
    """
    people = [
        (get_name_key(person.name), person)
        for person in result.people
        if person.name and (person.turns or person.appearances)
    ]
    captioned_keys = set(map(get_name_key, labels["names"]))
    counts = Counter(
        people=len(captioned_keys),
        people_correct=len(captioned_keys & {key for key, _ in people}),
        people_wrong=sum(person.status == "read" and key not in captioned_keys for key, person in people),
    )
    for time in labels["times"]:
        expected = get_expected_keys(labels, "seen", time)
        given = captioned_keys & {
            key for key, person in people if any(covers(face.span, time) for face in person.appearances)
        }
        counts.update(
            heads=len(expected), heads_correct=len(expected & given), heads_wrong=len(given - expected)
        )
    for name, times in labels["speaking"].items():
        for time in times:
            given = {key for key, person in people if any(covers(turn, time) for turn in person.turns)}
            is_correct = get_name_key(name) in given
            counts.update(
                speakers=1, speakers_correct=is_correct, speakers_wrong=bool(given) and not is_correct
            )
    return counts


def covers(span: Segment, time: float) -> bool:
    """Return whether the half-open `span` contains `time`."""
    return span.start <= time < span.end


def format_counts(counts: Counter[str]) -> str:
    """Return the cells of a table row: people named, people invented, heads and speakers."""
    cells = [f"{counts['people_correct']} of {counts['people']}", str(counts["people_wrong"])]
    for task in ("heads", "speakers"):
        correct_count, wrong_count = counts[f"{task}_correct"], counts[f"{task}_wrong"]
        recall, precision = (
            correct_count / max(counts[task], 1),
            correct_count / max(correct_count + wrong_count, 1),
        )
        cells.append(f"{100 * recall:.0f} / {100 * precision:.0f} of {counts[task]}")
    return " | ".join(cells)


def score_shows(shows: Sequence[Show], settings: repere.Settings) -> Counter[str]:
    """Return the sum of `count_outcomes` over `shows`, each named alone with `settings`."""
    return sum(
        (count_outcomes(repere.name(analysis, settings), labels) for analysis, labels in shows), Counter()
    )


def score_stills(analysis: Analysis, labels_path: Path) -> Counter[str]:
    """Return the numbers of expected, correct and wrong caption names in the frames of `labels_path`."""
    counts: Counter[str] = Counter()
    with labels_path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            expected = {get_name_key(name) for name in row["names"].split(";") if name}
            given = {
                get_name_key(name)
                for caption in analysis.captions
                if caption.span.overlaps(float(row["time"]))
                for name in caption.names
            }
            counts.update(names=len(expected), correct=len(expected & given), wrong=len(given - expected))
    return counts


def set_weights(settings: repere.Settings, weights: Sequence[float]) -> repere.Settings:
    """Return `settings` with `weights` as the membership weights of its log-linear fusion."""
    assert isinstance(settings.fusion, model.LogLinearFusion)
    return replace(settings, fusion=replace(settings.fusion, membership_weights=tuple(weights)))


def collect_trials(show: Show, settings: repere.Settings, captioned_only: bool) -> Iterator[Trial]:
    """Yield the named turns and tracks of `show` that its labels can verify.

    An appearance is correct if the labels agree at half of the labelled times that it covers. With
    `captioned_only`, wrong names are skipped, which leaves the errors of membership.
    """
    features_by_member: dict[Member, np.ndarray] = {}
    compute_features = membership.compute_member_features

    def record_features(*arguments: Any) -> Mapping[Member, np.ndarray]:
        features_by_member.update(features := compute_features(*arguments))
        return features

    with patch.object(membership, "compute_member_features", record_features):
        ((_, identities),) = name_shows([show.analysis], settings, NamingResources())
    captioned_keys = set(map(get_name_key, show.labels["names"]))
    for identity in identities:
        key = get_name_key(identity.name or "")
        if not key or (captioned_only and key not in captioned_keys):
            continue
        is_invented = key not in captioned_keys and any(evidence.caption for evidence in identity.evidence)
        for member in identity.members:
            field = "speaking" if isinstance(member, Turn) else "seen"
            expected = [
                get_expected_keys(show.labels, field, time)
                for time in show.labels["times"]
                if covers(member.span, time)
            ]
            # The labels omit some speech, and the people who are only named aloud.
            if not is_invented and (field == "speaking" or key not in captioned_keys):
                expected = [keys for keys in expected if keys]
            if expected:
                is_correct = 2 * sum(key in keys for keys in expected) >= len(expected)
                yield Trial(features_by_member[member], identity.member_confidences[member], is_correct)


def fit_weights(trials: Sequence[Trial]) -> list[float]:
    """Return the MAP weights of a logistic regression on `trials`, with a normal prior on each."""
    prior = np.array(membership.PRIOR_WEIGHTS)
    features = np.array([trial.features for trial in trials]).reshape(-1, len(prior))
    signs = np.array([1.0 if trial.is_correct else -1.0 for trial in trials])

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins, offsets = signs * (features @ weights), (weights - prior) / PRIOR_SIGMA
        gradient = offsets / PRIOR_SIGMA - features.T @ (signs * expit(-margins))
        return offsets @ offsets / 2 - log_expit(margins).sum(), gradient

    return minimize(compute_loss, prior, jac=True).x.round(2).tolist()


def compute_talking_scores(show: Show, shift_seconds: float) -> list[float]:
    """Return the speaking score of the tallest face at each time that a labelled speaker is also seen.

    With the audio rotated by `shift_seconds`, these are faces that talk, but not with this audio.
    """
    tracks = [track for track in get_tracks(show.analysis) if track.face]
    loudness = np.roll(show.analysis.loudness, round(shift_seconds * FRAME_RATE_HZ))
    scorer = ActiveSpeakerScorer(loudness, [track.face for track in tracks if track.face])
    scores = []
    for time in show.labels["times"]:
        window = Segment(time - WINDOW_SECONDS / 2, time + WINDOW_SECONDS / 2)
        faces = [track.face for track in tracks if track.face and covers(track.span, time)]
        if faces and get_expected_keys(show.labels, "speaking", time) & get_expected_keys(
            show.labels, "seen", time
        ):
            tallest_face = max(faces, key=lambda face: face.get_median_box(window).height)
            scores.append(scorer.score_track(tallest_face, window))
    return [score for score in scores if score is not None]


def print_talking_scores(shows: Sequence[Show]) -> None:
    """Print how well the speaking score separates the true audio of `shows` from shifted audio."""
    positives = np.concatenate([compute_talking_scores(show, 0) for show in shows])
    negatives = np.concatenate(
        [compute_talking_scores(show, shift) for show in shows for shift in AUDIO_SHIFTS_SECONDS]
    )
    auc = mannwhitneyu(positives, negatives).statistic / (len(positives) * len(negatives))
    print(
        f"\nSpeaking score in {len(positives)} windows of {WINDOW_SECONDS:g} s, against shifted audio: "
        f"AUC {auc:.2f}; over {CONFIDENT_SPEAKING_SCORE}: "
        f"{np.mean(positives > CONFIDENT_SPEAKING_SCORE):.0%} "
        f"with the true audio, {np.mean(negatives > CONFIDENT_SPEAKING_SCORE):.0%} with shifted audio"
    )


def print_tables(shows: Sequence[Show], settings: repere.Settings) -> None:
    """Print the accuracy on `shows`, the accuracy without each cue, and the calibration."""
    with patch.object(model, "_detach_doubtful_members", lambda *_: []):
        training_trials = [list(collect_trials(show, settings, captioned_only=True)) for show in shows]
    held_out_counts: Counter[str] = Counter()
    latin_counts: Counter[str] = Counter()
    held_out_trials: list[Trial] = []
    for index, show in enumerate(shows):
        others = training_trials[:index] + training_trials[index + 1 :]
        fold_settings = set_weights(settings, fit_weights([trial for trials in others for trial in trials]))
        held_out_counts += (counts := score_shows([show], fold_settings))
        if all(get_name_key(name).isascii() for name in show.labels["names"]):
            latin_counts += counts
        held_out_trials += collect_trials(show, fold_settings, captioned_only=False)

    print("| | people named | invented | heads, recall / precision | speakers, recall / precision |")
    print("| --- | --- | --- | --- | --- |")
    print(f"| each video left out of the calibration | {format_counts(held_out_counts)} |")
    print(f"| the same, Latin script only | {format_counts(latin_counts)} |")
    print(f"| the bundled weights, fitted on these videos | {format_counts(score_shows(shows, settings))} |")
    for ablation in ABLATIONS:
        with ablation.patch_fusion():
            edited_shows = [Show(ablation.edit_analysis(analysis), labels) for analysis, labels in shows]
            print(f"| without {ablation.cue} | {format_counts(score_shows(edited_shows, settings))} |")

    print("\n| confidence | appearances | mean confidence | correct |\n| --- | --- | --- | --- |")
    for lower, upper in pairwise(CONFIDENCE_EDGES):
        if trials := [trial for trial in held_out_trials if lower <= trial.confidence < upper]:
            confidence, accuracy = 100 * np.mean([trial[1:] for trial in trials], axis=0)
            print(f"| {lower} to {upper} | {len(trials)} | {confidence:.0f} | {accuracy:.0f} |")
    print("\nFITTED_WEIGHTS =", tuple(fit_weights([trial for trials in training_trials for trial in trials])))


def main(data_root: Path, settings: repere.Settings, cache_directory: Path | None) -> None:
    """Print the tables for the broadcasts in `data_root`. Analyses are cached in `cache_directory`."""
    directory = data_root / "broadcasts"
    labels_by_stem = json.loads((directory / "labels.json").read_text("utf-8"))
    analyses = LazyAnalyses(settings, cache_directory)
    for path in [*(directory / f"{stem}.mp4" for stem in labels_by_stem), directory / "stills/stills.mp4"]:
        analyses.add(Media.open(path))
    *show_analyses, stills = analyses
    shows = [Show(analysis, labels_by_stem[analysis.uri]) for analysis in show_analyses]
    print_tables(shows, settings)
    print_talking_scores(shows)
    counts = score_stills(stills, directory / "stills/labels.csv")
    print(f"Caption frames: {counts['correct']} of {counts['names']} names read, {counts['wrong']} wrong")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_root", type=Path, help="directory that contains broadcasts")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="settings, such as voice=ge2e")
    parser.add_argument("--cache", type=Path, metavar="DIRECTORY", help="directory for cached analyses")
    arguments = parser.parse_args()
    main(arguments.data_root, repere.configure(*arguments.overrides), arguments.cache)
