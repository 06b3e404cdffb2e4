"""Separation of overrides from other arguments, and exit statuses."""

import subprocess
import sys
from pathlib import Path

import pytest

from avcore.cli.parser import CommandParser, run_command
from avcore.errors import FileError


@pytest.fixture
def parser():
    parser = CommandParser(prog="tool")
    subparser = parser.add_command("convert", "convert files")
    subparser.add_argument("files", nargs="*")
    subparser.add_argument("--out")
    subparser.add_argument("--force", action="store_true")
    subparser.add_mutually_exclusive_group().add_argument("--name")
    subparser.add_argument_group("advanced").add_argument("--tag", action="append")
    return parser


def parse_arguments(parser, *argv):
    namespaces = []
    run_command(parser, argv, namespaces.append)
    return namespaces[0]


def test_options_and_overrides_may_appear_between_positionals(parser):
    arguments = parse_arguments(parser, "a=1", "convert", "x", "--force", "b.c=2", "y", "--out", "z", "w")
    assert (arguments.command, arguments.files, arguments.out) == ("convert", ["x", "y", "w"], "z")
    assert arguments.overrides == ["a=1", "b.c=2"]


def test_option_value_is_not_an_override_in_a_parser_or_a_group(parser):
    arguments = parse_arguments(parser, "convert", "--out", "a=1", "--name", "b=2", "--tag", "c=3")
    assert (arguments.out, arguments.name, arguments.tag, arguments.overrides) == ("a=1", "b=2", ["c=3"], [])


def test_existing_file_name_is_not_an_override(parser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a=1").touch()
    arguments = parse_arguments(parser, "convert", "a=1", "b=2")
    assert (arguments.files, arguments.overrides) == (["a=1"], ["b=2"])


@pytest.mark.parametrize(
    ("error", "expected_status", "expected_stderr"),
    [(FileError("a\nb", "empty"), 2, "tool: a\\nb: empty\n"), (KeyboardInterrupt(), 130, "")],
)
def test_error_becomes_an_exit_status_without_a_traceback(
    parser, capsys, error, expected_status, expected_stderr
):
    def raise_error(arguments):
        raise error

    assert run_command(parser, ["convert"], raise_error) == expected_status
    assert capsys.readouterr().err == expected_stderr


@pytest.mark.parametrize(("return_expression", "expected_status"), [("3", 3), ("1 / 0", 1)])
def test_process_exit_runs_library_exit_handlers_and_flushes_stdout(return_expression, expected_status):
    script = f"""
import atexit, sys
from avcore.cli.parser import CommandParser, run_command
def run(arguments):
    atexit.register(print, "handler")
    return {return_expression}
sys.exit(run_command(CommandParser(), None, run))
"""
    process = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(__file__).parents[3]
    )
    assert (process.returncode, process.stdout) == (expected_status, "handler\n")
