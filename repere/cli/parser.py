"""The entry point and the arguments of `repere`. No heavy module is imported until they are parsed."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from avcore.cli.parser import CommandParser, run_command

# By default oneDNN caches a kernel for each of 1,024 input sizes, which takes about 500 MB.
_ONEDNN_CACHE_VARIABLES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")
_ONEDNN_CACHE_CAPACITY = 16

_SETTINGS_HELP = """\
settings, as key=value anywhere on the command line:
  system=paper             the complete 2012 system
  voice=NAME               campplus, ge2e, ecapa, gsv_svm or gmm_ubm
  face=NAME                dlib, facenet, dct_svm or hog_ldml
  ocr=NAME                 rapidocr, easyocr or tesseract
  fusion=cooccurrence      the 2012 paper's rule instead of the default fusion
  device=cpu               or cuda, cuda:1; default: CUDA if available
  track=2                  the audio track, by number or by language, such as eng
  channel=2                one audio channel, or mix for all
  programme=2              the programme of a transport stream, by number or service name
  speaker.distance=X       clustering threshold: lower it if two speakers are merged,
                           raise it if one is split
  head.distance=X          the same for faces
  head.smallest_face=X     minimum face size, as a fraction of the frame width
docs/naming.md lists all settings and their defaults."""

_IDENTIFY_EPILOG = f"""\
For each video, writes the report DIR/STEM.html, to open in a browser, and the same result as
STEM.json, .repere, .rttm, .vtt, .csv and .eaf. Unnamed people are labelled speaker#n and head#n.
The videos of one call share names, voices and faces, and DIR/index.html lists all people.
An unreadable file is reported, the other files are still processed, and the exit status is 2.
Analyses are cached, so a second run recomputes only what has changed.

examples:
  repere identify news.mp4 debate.mkv --out results --gallery people.db --learn
  repere identify archive/ --out results --slurm slurm.partition=gpu slurm.gpus=1

{_SETTINGS_HELP}"""

_NAME_EPILOG = """\
The labels of speaker and head lines are treated as clusters, and those of written lines as names.
A .uem file among the inputs crops the timelines to its regions.

examples:
  repere name diarization.rttm captions.repere --out named.repere
  repere name diarization.mdtm captions.repere --out named.repere fusion=cooccurrence"""

_ENROL_EPILOG = """\
A photograph must contain one face, and a recording only that person. A reference contains the
speaker and head lines of each video, whose stem is its uri. Enrolling a file again replaces its
samples. Use the same voice= and face= settings as for identify.

examples:
  repere enrol --gallery people.db --name "Ann Lee" ann.jpg interview.wav
  repere enrol --gallery people.db --reference shows.repere news_01.mp4 news_02.mp4"""

_CORRECT_EPILOG = """\
Rewrites the video's results without a new analysis, and transfers the names to the other videos in
DIR that contain the same person. The corrections are stored in DIR, and also apply to later analyses.

example:
  repere correct ~/Downloads/news.corrections.json --out results"""

_FIND_EPILOG = """\
Case and accents are ignored. The exit status is 1 if there is no match.

example:
  repere find "helene le gall" results"""

_GALLERY_EPILOG = """\
examples:
  repere gallery list --gallery people.db
  repere gallery rename "Ann Lee" "Anne Lee" --gallery people.db
  repere gallery forget "Anne Lee" --gallery people.db

forget also erases the voice and face from the output directories that you named with this gallery.
To select one of several people with the same name, pass the id that list prints, such as "#12"."""

_SCORE_EPILOG = """\
EGER is (confusions + misses + false alarms) / known people present, at each frame's midpoint.
Precision is the fraction of hypothesised names that are correct. Names are compared without case,
accents or punctuation, and labels such as speaker#1 or Unknown_2 do not count as names.

example:
  repere score reference.repere results/*.repere --frames frames.uem"""

_DOWNLOAD_EPILOG = """\
Use the same settings as for identify. The default models total about 750 MB.

examples:
  repere download
  repere download voice=ecapa spoken.model=openai/whisper-small"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run `repere` with the arguments `argv`, by default `sys.argv[1:]`, and return the exit status."""
    for variable in _ONEDNN_CACHE_VARIABLES:
        os.environ.setdefault(variable, str(_ONEDNN_CACHE_CAPACITY))
    return run_command(_build_parser(), argv, _dispatch_command)


def _dispatch_command(arguments: argparse.Namespace) -> int:
    if arguments.command == "find":
        from repere.cli.find_command import run_find

        return run_find(arguments)
    from repere.cli import commands, gallery_commands, timeline_commands

    handlers = {
        "identify": commands.run_identify,
        "correct": commands.run_correct,
        "enrol": gallery_commands.run_enrol,
        "gallery": gallery_commands.run_gallery,
        "name": timeline_commands.run_name,
        "score": timeline_commands.run_score,
        "download": commands.run_download,
        "demo": commands.run_demo,
    }
    return handlers[arguments.command](arguments)


def _build_parser() -> CommandParser:
    parser = CommandParser(
        prog="repere",
        description="Identify who speaks and who is seen in TV video, from its captions and speech.",
        epilog="Start with `repere demo`. Each command has its own --help.",
    )
    _add_identify_command(parser)
    _add_correct_command(parser)
    _add_find_command(parser)
    _add_enrol_command(parser)
    _add_gallery_command(parser)
    _add_name_command(parser)
    _add_score_command(parser)
    parser.add_command("download", "download the models for offline use", _DOWNLOAD_EPILOG)
    _add_demo_command(parser)
    return parser


def _add_identify_command(parser: CommandParser) -> None:
    summary = "name the people in videos, and write a report for each"
    command = parser.add_command("identify", summary, _IDENTIFY_EPILOG)
    command.add_argument(
        "videos", nargs="+", type=Path, metavar="VIDEO", help="a video or audio file, or a directory of them"
    )
    command.add_argument("--out", required=True, type=Path, metavar="DIR", help="the output directory")
    command.add_argument("--gallery", type=Path, metavar="FILE", help="recognise the people in this gallery")
    command.add_argument("--learn", action="store_true", help="enrol confidently named people in the gallery")
    command.add_argument("--transcript", action="store_true", help="transcribe all speech into STEM.vtt")
    command.add_argument(
        "--debug-video",
        action="store_true",
        help="draw every face, text line and decision on the frames, in STEM.debug.mp4",
    )
    command.add_argument(
        "--jobs", type=_parse_job_count, metavar="N", help="analyse N videos in parallel, 2 GB of memory each"
    )
    command.add_argument("--slurm", action="store_true", help="analyse the videos in a Slurm job array")
    _add_catalogue_option(command)


def _add_correct_command(parser: CommandParser) -> None:
    command = parser.add_command("correct", "apply the corrections saved from a report", _CORRECT_EPILOG)
    command.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a STEM.corrections.json")
    command.add_argument(
        "--out", type=Path, metavar="DIR", help="the output directory; default: the directory of FILE"
    )
    command.add_argument(
        "--gallery",
        type=Path,
        metavar="FILE",
        help="the gallery to update; default: the gallery that learnt from the video",
    )


def _add_find_command(parser: CommandParser) -> None:
    command = parser.add_command("find", "list a person's appearances in an output directory", _FIND_EPILOG)
    command.add_argument("name", metavar="NAME", help="a name, some of its words, or a catalogue id")
    command.add_argument("directory", type=Path, metavar="DIR", help="searched recursively")


def _add_enrol_command(parser: CommandParser) -> None:
    command = parser.add_command("enrol", "add people to a gallery", _ENROL_EPILOG)
    command.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a video, audio or image file")
    command.add_argument(
        "--gallery", required=True, type=Path, metavar="FILE", help="created if it does not exist"
    )
    label_group = command.add_mutually_exclusive_group(required=True)
    label_group.add_argument("--name", help="the name of the person in all the files")
    label_group.add_argument(
        "--reference", type=Path, metavar="FILE", help="the named speaker and head timelines of the videos"
    )


def _add_gallery_command(parser: CommandParser) -> None:
    command = parser.add_command("gallery", "list, rename or forget the people in a gallery", _GALLERY_EPILOG)
    command.add_argument("action", choices=["list", "rename", "forget"])
    command.add_argument(
        "names", nargs="*", metavar="NAME", help="rename: the old and the new name; forget: one or more names"
    )
    command.add_argument(
        "--gallery", type=Path, metavar="FILE", help="the gallery; or pass its path before the names"
    )
    command.add_argument(
        "--results",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="forget: an additional output directory",
    )


def _add_name_command(parser: CommandParser) -> None:
    summary = "name the speakers and heads in existing timelines, without media"
    command = parser.add_command("name", summary, _NAME_EPILOG)
    command.add_argument(
        "timelines", nargs="+", type=Path, metavar="TIMELINE", help=".repere, .rttm, .mdtm or .uem"
    )
    command.add_argument("--out", required=True, type=Path, metavar="FILE", help="the .repere file to write")
    command.add_argument(
        "--identified",
        type=Path,
        metavar="FILE",
        help="an external speaker identification, for turns that no caption names",
    )
    _add_catalogue_option(command)


def _add_score_command(parser: CommandParser) -> None:
    command = parser.add_command("score", "evaluate named timelines against a reference", _SCORE_EPILOG)
    command.add_argument(
        "reference", type=Path, metavar="REFERENCE", help="the reference timelines: .repere, .rttm or .mdtm"
    )
    command.add_argument(
        "hypotheses", nargs="+", type=Path, metavar="HYPOTHESIS", help="the timelines to evaluate"
    )
    command.add_argument(
        "--frames", required=True, type=Path, metavar="UEM", help="the frames to score, one per line"
    )
    command.add_argument("--json", action="store_true", help="print JSON instead of a table")


def _add_demo_command(parser: CommandParser) -> None:
    command = parser.add_command("demo", "name the people in a short synthetic clip included in the package")
    command.add_argument(
        "--out", default=Path("repere-demo"), type=Path, metavar="DIR", help="default: %(default)s"
    )


def _add_catalogue_option(command: CommandParser) -> None:
    command.add_argument(
        "--names", type=Path, metavar="CSV", help="a catalogue of spellings and ids: id,name,aliases"
    )


def _parse_job_count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("expected a positive integer")
    return int(text)
