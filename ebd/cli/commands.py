"""The implementation of each `ebd` command. Each receives parsed arguments and returns the exit status."""

import logging
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np

from avcore.cli.console import EXIT_FAILURE, format_number, print_error, print_table, show_progress_bars
from avcore.cli.overrides import load_settings
from avcore.errors import FileError, SettingError
from avcore.escaping import escape_control_characters
from avcore.io.atomic import check_table_destination, write_files
from ebd.cli import trial_lists
from ebd.common.calibration import Calibration
from ebd.common.reasons import REJECTION_SCORE
from ebd.enrolment import VECTOR_SUFFIX, Enrolment, check_path_is_new, load
from ebd.verifier import Decision, Verifier

logger = logging.getLogger(__name__)

EXIT_REJECTED = 1
_DEMO_DIRECTORY = Path(__file__).parents[1] / "demo"
_REPORTED_FARS = (0.001, 0.01, 0.02, 0.05)


def run_enrol(arguments: Namespace) -> int:
    """Enrol one speaker and write the enrolment to `arguments.out`."""
    verifier = _build_verifier(arguments)
    _check_output_is_not_input(arguments.out, [*arguments.phrase_files, *arguments.extra])
    if not arguments.force:
        check_path_is_new(arguments.out)
    [enrolment] = verifier.enrol([(arguments.phrase_files, arguments.extra)])
    enrolment.save(arguments.out, replace=arguments.force)
    details = verifier.get_system().describe_model(enrolment.model)
    summary = f"Enrolled {len(arguments.phrase_files)} take(s) {details}".rstrip()
    print(f"{summary}: {arguments.out}")
    return 0


def run_verify(arguments: Namespace) -> int:
    """Print the decision for each of `arguments.files`. An unreadable file does not stop the others."""
    verifier, enrolment = _build_verifier(arguments), load(arguments.model)
    exit_status = 0
    for file in arguments.files:
        try:
            [decision] = verifier.score([(enrolment, file)])
        except FileError as error:
            print_error("ebd", error)
            exit_status = EXIT_FAILURE
        else:
            print(_format_decision(decision, file, verifier, enrolment), flush=True)
            exit_status = max(exit_status, 0 if decision else EXIT_REJECTED)
    return exit_status


def run_score(arguments: Namespace) -> int:
    """Score the list `arguments.trials` and write the scores to `arguments.out`."""
    check_table_destination(arguments.out)
    trials, decisions = _score_trial_list(_build_verifier(arguments), arguments)
    write_files({arguments.out: trial_lists.format_score_list(trials, decisions)})
    print(f"Accepted {sum(map(bool, decisions)):,} of {len(trials):,} trials: {arguments.out}")
    return 0


def run_calibrate(arguments: Namespace) -> int:
    """Fit a calibration to the labelled list `arguments.trials` and write it to `arguments.out`."""
    verifier = _build_verifier(arguments)
    labels = np.array(trial_lists.read_trial_labels(arguments.trials))
    base_calibration = verifier.get_system().calibration
    if base_calibration is None or verifier.settings.calibration:
        raise SettingError("calibrate fits the default system's raw scores: set no system and no calibration")
    try:
        Calibration.read(arguments.out)  # An existing calibration may be overwritten.
    except FileError:
        check_table_destination(arguments.out)
    scores = np.array([decision.score for decision in _score_trial_list(verifier, arguments)[1]])
    is_scored = scores > REJECTION_SCORE
    scores, labels = scores[is_scored], labels[is_scored]
    is_target = labels == trial_lists.TARGET_LABEL
    calibration = Calibration.fit(base_calibration.model_id, scores, is_target, labels)
    calibration.write(arguments.out)
    _print_operating_points(calibration, calibration.slope * scores[is_target] + calibration.offset)
    print(f"Use it with --calibration {arguments.out}")
    return 0


def run_export(arguments: Namespace) -> int:
    """Write a mobile build, or the vector of `arguments.enrolment`, to `arguments.out`."""
    from ebd.export.writer import export_system

    if arguments.enrolment:
        if arguments.out.suffix != VECTOR_SUFFIX:
            raise FileError(arguments.out, f"the name of an enrolment vector ends in {VECTOR_SUFFIX}")
        if arguments.out.exists():
            raise FileError(arguments.out, "exists; choose another --out")
        load(arguments.enrolment).save(arguments.out)
    else:
        export_system(_build_verifier(arguments, device="cpu").get_system(), arguments.out)
    print(f"Wrote {arguments.out.stat().st_size / 1000:,.0f} KB: {arguments.out}")
    return 0


def run_demo(arguments: Namespace) -> int:
    """Enrol and verify the packaged synthetic recordings."""
    verifier = _build_verifier(arguments)
    phrase_files = [_DEMO_DIRECTORY / "enrol_1.opus", _DEMO_DIRECTORY / "enrol_2.opus"]
    [enrolment] = verifier.enrol([(phrase_files, [])])
    print(f"Enrolled a synthetic voice from two takes of its pass-phrase, in {_DEMO_DIRECTORY}")
    for file_name, description in (
        ("owner.opus", "the owner says the phrase again"),
        ("impostor.opus", "another voice says the phrase"),
        ("wrong_phrase.opus", "the owner says something else"),
    ):
        [decision] = verifier.score([(enrolment, _DEMO_DIRECTORY / file_name)])
        print(f"{_format_decision(decision, file_name, verifier, enrolment)} ({description})")
    return 0


COMMANDS = {
    "enrol": run_enrol,
    "verify": run_verify,
    "score": run_score,
    "calibrate": run_calibrate,
    "export": run_export,
    "demo": run_demo,
}


def _build_verifier(arguments: Namespace, **forced_settings: str) -> Verifier:
    flag_settings = {
        key: value for key in ("ubm", "weights", "far", "calibration") if (value := vars(arguments).get(key))
    }
    return Verifier(replace(load_settings("ebd", arguments.overrides), **flag_settings, **forced_settings))


def _score_trial_list(
    verifier: Verifier, arguments: Namespace
) -> tuple[list[tuple[str, str]], list[Decision]]:
    """Enrol the models that `arguments.trials` uses, and return its trials and their decisions."""
    system = verifier.get_system()
    system.get_threshold(system.state_count, 1)  # Raises for invalid settings before the slow enrolment.
    files_by_model = trial_lists.read_enrolment_list(arguments.enrol)
    trials = trial_lists.read_trial_list(arguments.trials, files_by_model)
    model_names = list(dict.fromkeys(name for name, _ in trials))
    test_paths = {file: arguments.trials.parent / file for file in dict.fromkeys(file for _, file in trials)}
    speakers = [files_by_model[name] for name in model_names]
    recordings = [
        *(path for speaker in speakers for paths in speaker for path in paths),
        *test_paths.values(),
    ]
    if missing_path := next((path for path in recordings if not path.exists()), None):
        raise FileError(missing_path, "no such file; a relative path starts at the directory of its list")
    _check_output_is_not_input(arguments.out, [arguments.enrol, arguments.trials, *recordings])
    with show_progress_bars(arguments.trials.name) as progress:
        enrolments = dict(zip(model_names, verifier.enrol(speakers, progress, strict=False), strict=True))
        decisions = verifier.score(((enrolments[name], test_paths[file]) for name, file in trials), progress)
    rejection_reasons = {
        f"the model {name}": enrolment.fault for name, enrolment in enrolments.items() if enrolment.fault
    }
    rejection_reasons |= {
        file: str(decision.reason)
        for (_, file), decision in zip(trials, decisions, strict=True)
        if decision.score == REJECTION_SCORE
    }
    for subject, reason in rejection_reasons.items():
        logger.warning("%s; its trials are rejected", escape_control_characters(f"{subject}: {reason}"))
    return trials, decisions


def _print_operating_points(calibration: Calibration, target_scores: np.ndarray) -> None:
    supported_fars = [far for far in _REPORTED_FARS if far > calibration.false_accept_rates[0]]
    rows = []
    for far in (calibration.default_far, *supported_fars):
        threshold = calibration.get_threshold(far)
        false_reject_percent = 100 * (target_scores <= threshold).mean()
        rows.append([f"{far:.2g}", format_number(threshold, 3), format_number(false_reject_percent)])
    header = ["--far", "threshold", "true rejected %"]
    print_table("On these trials; the first row is the default", header, rows)


def _check_output_is_not_input(output_path: Path, input_paths: list[Path]) -> None:
    if output_path.exists() and any(
        path.exists() and output_path.samefile(path) for path in set(input_paths)
    ):
        raise FileError(output_path, "is an input too; choose another --out")


def _format_decision(decision: Decision, file: Path | str, verifier: Verifier, enrolment: Enrolment) -> str:
    details = [decision.reason] if decision.reason else []
    if decision.score != REJECTION_SCORE:
        details.append(f"score {decision.score:.3f}, threshold {verifier.get_threshold(enrolment):.3f}")
    return f"{'accept' if decision else 'reject'} {escape_control_characters(file)}: {'; '.join(details)}"
