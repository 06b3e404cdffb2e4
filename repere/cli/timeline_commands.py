"""The commands that read timeline files and no media: `name` and `score`."""

import json
import logging
from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pyannote.core import Segment
from rich.console import Console

from avcore.cli.overrides import load_settings
from avcore.errors import FileError, SettingError
from avcore.io.atomic import check_table_destination, write_files
from repere.cli.tables import build_people_table, build_score_table
from repere.core.analysis import Analysis
from repere.core.metrics import EgerScore, compute_eger
from repere.formats.timelines import format_repere, read_timelines, read_uem
from repere.pipeline.naming import crop_analysis, name_together

logger = logging.getLogger(__name__)


def run_name(arguments: Namespace) -> int:
    """Name the clusters in `arguments.timelines`, write `arguments.out`, and return the exit status."""
    settings = load_settings("repere", arguments.overrides)
    input_paths = [*arguments.timelines, *filter(None, [arguments.identified, arguments.names])]
    if arguments.out.resolve() in {path.resolve() for path in input_paths}:
        raise FileError(arguments.out, "is an input too; choose another --out")
    check_table_destination(arguments.out)
    analyses = _read_analyses(arguments.timelines)
    external_analyses = read_timelines([arguments.identified]) if arguments.identified else {}
    identified = {uri: analysis.speaker for uri, analysis in external_analyses.items()}
    results = name_together(analyses.values(), settings, identified, names=arguments.names)
    write_files({arguments.out: "".join(map(format_repere, results)).encode()})
    people = [person for result in results for person in result.people if person.turns or person.appearances]
    if len(results) == 1:
        Console().print(build_people_table(results[0]))
    named_count = sum(person.name is not None for person in people)
    print(f"Named {named_count} of {len(people)} people in {len(results)} show(s): {arguments.out}")
    return 0


def run_score(arguments: Namespace) -> int:
    """Print the EGER of `arguments.hypotheses` against `arguments.reference`, and return the exit status."""
    if arguments.overrides:
        raise SettingError(f"{arguments.overrides[0]}: no such file, and score has no settings")
    reference, hypothesis = read_timelines([arguments.reference]), read_timelines(arguments.hypotheses)
    frames = read_uem(arguments.frames)
    scores = {
        modality: compute_eger(reference, hypothesis, frames, modality) for modality in ("speaker", "head")
    }
    defined_scores = {modality: score for modality, score in scores.items() if score.reference_count}
    if not defined_scores:
        raise FileError(
            arguments.reference, f"no named person at any frame of {arguments.frames}; do the uris match?"
        )
    if missing_uris := [uri for uri in frames if uri not in hypothesis]:
        logger.warning(
            "no hypothesis for %d of %d shows, such as %s: their people count as misses",
            len(missing_uris),
            len(frames),
            missing_uris[0],
        )
    if arguments.json:
        print(json.dumps({modality: _encode_score(score) for modality, score in scores.items()}, indent=1))
    else:
        Console().print(build_score_table(defined_scores))
    return 0


def _read_analyses(paths: Sequence[Path]) -> dict[str, Analysis]:
    """Return the shows in the timeline files `paths` by uri, cropped to the regions of any .uem file."""
    uem_paths = [path for path in paths if path.suffix.lower() == ".uem"]
    analyses = read_timelines(path for path in paths if path not in uem_paths)
    if uem_paths:
        regions: dict[str, list[Segment]] = defaultdict(list)
        for uem_path in uem_paths:
            for uri, spans in read_uem(uem_path).items():
                regions[uri] += spans
        analyses = {
            uri: crop_analysis(analysis, regions[uri]) for uri, analysis in analyses.items() if uri in regions
        }
    empty_uris = [uri for uri, analysis in analyses.items() if not (analysis.speaker or analysis.head)]
    if len(empty_uris) == len(analyses):
        scope = " in the .uem's regions" if uem_paths else ""
        raise FileError(paths[0], f"no speaker or head to name{scope}")
    if empty_uris:
        logger.warning(
            "names but no speaker or head in %d show(s), such as %s", len(empty_uris), empty_uris[0]
        )
    return analyses


def _encode_score(score: EgerScore) -> dict[str, float | None]:
    """Return `score` under the keys that `score --json` prints."""
    return {
        "eger": score.eger,
        "precision": score.precision,
        "total": score.reference_count,
        "correct": score.correct_count,
        "given": score.hypothesis_count,
        "confusion": score.confusion_count,
        "miss": score.miss_count,
        "false_alarm": score.false_alarm_count,
    }
