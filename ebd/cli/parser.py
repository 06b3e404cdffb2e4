"""The arguments of the `ebd` command. Heavy modules are imported only after parsing."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from avcore.cli.parser import CommandParser, run_command

_SETTINGS_HELP = """\
settings, as key=value anywhere on the command line:
  system.video=require  reject a test recording without video; `ignore` skips the liveness check
  system=paper          enrol or export with the paper's system
  threshold=X           the score that a test recording must exceed
  track=2               the audio track, by number or by language, such as eng
  channel=2             one audio channel, or mix for all
  device=cpu            or cuda, cuda:1; by default CUDA if it is available
docs/pass-phrases.md lists all settings and their defaults."""

_ENROL_HELP = f"""\
Two takes give about half the error rate of one. Takes that are not one speaker saying one phrase
are rejected. A MODEL whose name ends in .f32 is written in the vector format of mobile builds.

example:
  ebd enrol take1.wav take2.wav --out alice.ebd

{_SETTINGS_HELP}"""

_VERIFY_HELP = f"""\
Prints a line for each file: accept or reject, the reason and the score. The exit status is 0 if all
files are accepted, 1 if not, and 2 if a file cannot be read. A video must pass the liveness check.

example:
  ebd verify alice.ebd attempt.m4a

{_SETTINGS_HELP}"""

_SCORE_HELP = f"""\
Paths are relative to the directory of the list that contains them. A trial that is silent or too
short is rejected with the score -100.

example:
  ebd score --enrol models.csv --trials trials.csv --out scores.csv

{_SETTINGS_HELP}"""

_CALIBRATE_HELP = """\
Calibrates the scores for your users and microphones. The label `target` (or 1) marks the enrolled
speaker saying the phrase; any other label names an impostor type, and --far applies to each type.

example:
  ebd calibrate --enrol models.csv --trials trials.csv --out app.cal
  ebd verify alice.ebd attempt.wav --calibration app.cal --far 0.01"""

_EXPORT_HELP = """\
The build enrols and verifies from samples at 16, 44.1 or 48 kHz, and includes the threshold.
docs/phones.md describes its interface.

examples:
  ebd export --out ebd.onnx
  ebd export --out ebd.ptl system=paper
  ebd export --enrolment alice.ebd --out alice.f32"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, by default the process's arguments, and return the exit status."""
    return run_command(build_parser(), argv, _dispatch_command)


def build_parser() -> CommandParser:
    """Return the parser of all `ebd` commands."""
    parser = CommandParser(
        prog="ebd",
        description="Verify a speaker from a short pass-phrase of their own choice, in any language.",
        epilog="Start with `ebd demo`. Each command has its own --help.",
    )

    enrol = parser.add_command("enrol", "create one speaker's model of one pass-phrase", _ENROL_HELP)
    enrol.add_argument(
        "phrase_files", nargs="+", type=Path, metavar="TAKE", help="an audio or video recording of the phrase"
    )
    enrol.add_argument("--out", required=True, type=Path, metavar="MODEL", help="the output file")
    enrol.add_argument(
        "--extra",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="SPEECH",
        help="any other speech of the same speaker",
    )
    enrol.add_argument("--force", action="store_true", help="replace MODEL if it exists")

    verify = parser.add_command("verify", "accept or reject recordings against a model", _VERIFY_HELP)
    verify.add_argument("model", type=Path, metavar="MODEL", help="a file from `ebd enrol`")
    verify.add_argument("files", nargs="+", type=Path, metavar="FILE", help="an audio or video file")

    score = parser.add_command("score", "enrol a list of models, and score a list of trials", _SCORE_HELP)
    calibrate = parser.add_command("calibrate", "fit scores and thresholds to your trials", _CALIBRATE_HELP)
    for command in (score, calibrate):
        command.add_argument(
            "--enrol",
            required=True,
            type=Path,
            metavar="CSV",
            help="model,path,role; a role is phrase or extra",
        )
    calibrate.add_argument("--trials", required=True, type=Path, metavar="CSV", help="model,path,label")
    calibrate.add_argument("--out", required=True, type=Path, metavar="FILE", help="for --calibration")
    score.add_argument("--trials", required=True, type=Path, metavar="CSV", help="model,path")
    score.add_argument(
        "--out", required=True, type=Path, metavar="CSV", help="written as model,path,score,accepted"
    )

    export = parser.add_command("export", "write a mobile build", _EXPORT_HELP)
    export.add_argument("--out", required=True, type=Path, metavar="FILE", help="FILE.ptl or FILE.onnx")
    export.add_argument("--enrolment", type=Path, metavar="MODEL", help="write this enrolment as FILE.f32")

    demo = parser.add_command("demo", "enrol and verify the packaged synthetic recordings")
    for command in (verify, score, export):
        command.add_argument(
            "--far", type=_parse_far, metavar="RATE", help="the false accept rate: 0.01, or 1%%"
        )
        command.add_argument("--calibration", type=Path, metavar="FILE", help="from `ebd calibrate`")
    for command in (enrol, verify, score, calibrate, export, demo):
        command.add_argument("--weights", type=Path, metavar="FILE", help="from experiment=ebd_checks")
        command.add_argument("--ubm", type=Path, metavar="FILE", help="a UBM for system=paper")
    return parser


def _dispatch_command(arguments: argparse.Namespace) -> int:
    from ebd.cli.commands import COMMANDS

    return COMMANDS[arguments.command](arguments)


def _parse_far(text: str) -> float:
    with suppress(ValueError):
        if 0 < (far := float(text[:-1]) / 100 if text.endswith("%") else float(text)) <= 0.5:
            return far
    raise argparse.ArgumentTypeError("expected a rate over 0 and up to 0.5, such as 0.01 or 1%")
