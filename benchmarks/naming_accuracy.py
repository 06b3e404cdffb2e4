"""The clips' names and the DER table of docs/results.md: python benchmarks/naming_accuracy.py DATA_ROOT"""

import argparse
import tempfile
from pathlib import Path

from pyannote.core import Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

import repere
from repere.core.analysis import build_timeline
from repere.core.metrics import EgerScore, compute_eger
from repere.formats.timelines import format_repere, read_uem

COLLAR_SECONDS = 0.25  # pyannote's collar is the total width around a boundary


def compute_eger_scores(
    results: list[repere.Result], reference_path: Path, frames_path: Path
) -> dict[str, EgerScore]:
    """Return the EGER of `results` against `reference_path` at the UEM frames `frames_path`, by modality.

    The results are written to a .repere file and read back, so that the score is that of the file.
    """
    with tempfile.TemporaryDirectory() as directory:
        hypothesis_path = Path(directory, "hypothesis.repere")
        hypothesis_path.write_text("".join(map(format_repere, results)), encoding="utf-8")
        hypothesis = repere.read_timelines([hypothesis_path])
    reference, frames = repere.read_timelines([reference_path]), read_uem(frames_path)
    return {
        modality: compute_eger(reference, hypothesis, frames, modality) for modality in ("speaker", "head")
    }


def compute_der(results: list[repere.Result], reference_path: Path) -> dict[str, float]:
    """Return in percent the DER of `results` against `reference_path`, and its three components.

    Overlapped speech is scored.
    """
    metric, reference = DiarizationErrorRate(collar=COLLAR_SECONDS), repere.read_timelines([reference_path])
    for result in results:
        turns = build_timeline(
            (span, label) for span, modality, label in result.rows() if modality == "speaker"
        )
        metric(reference[result.uri].speaker, turns, uem=Timeline([Segment(0, result.duration)]))
    components = {
        component: 100 * metric[component] / metric["total"]
        for component in ("missed detection", "false alarm", "confusion")
    }
    return {"DER": 100 * abs(metric), **components}


def print_der(title: str, results: list[repere.Result], reference_path: Path) -> None:
    """Print `title` and `compute_der(results, reference_path)` on one line."""
    error_rates = compute_der(results, reference_path)
    print(f"{title}:", ", ".join(f"{name} {percent:.1f}" for name, percent in error_rates.items()))


def main(data_root: Path, settings: repere.Settings) -> None:
    """Print the DER of the studio shows and the meetings in `data_root`, and the names in each clip."""
    for subset in ("studio/train", "studio/test"):
        results = [repere.identify(path, settings) for path in sorted((data_root / subset).glob("*.mp4"))]
        print_der(subset, results, data_root / subset / "reference.repere")
    results = [repere.identify(path, settings) for path in sorted((data_root / "meetings").glob("*.opus"))]
    reference_path = data_root / "meetings/reference.rttm"
    print_der("meetings, all", results, reference_path)
    print_der("meetings, tst", [result for result in results if result.uri.startswith("tst")], reference_path)
    for path in sorted((data_root / "clips").glob("*.mp4")):
        print(f"{path.name}: {', '.join(repere.identify(path, settings).names) or 'no names'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_root", type=Path, help="directory that contains studio, meetings and clips")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="settings, such as voice=ge2e")
    arguments = parser.parse_args()
    main(arguments.data_root, repere.configure(*arguments.overrides))
