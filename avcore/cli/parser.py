"""Command-line parsing with `key=value` overrides, and the mapping of errors to exit statuses."""

import argparse
import atexit
import gc
import io
import logging
import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from avcore.cli.console import EXIT_FAILURE, print_error
from avcore.errors import UserError

Command = Callable[[argparse.Namespace], int]
"""Called with the parsed arguments; returns the exit status."""

_OVERRIDE_PATTERN = re.compile(r"\+*[a-z_][a-z_0-9.]*=.*", re.DOTALL)
_MAX_FILE_NAME_LENGTH = 255
_EXIT_UNCAUGHT_EXCEPTION = 1
_EXIT_INTERRUPTED = 130  # 128 + SIGINT
_EXIT_BROKEN_PIPE = 141  # 128 + SIGPIPE


class CommandParser(argparse.ArgumentParser):
    """An argument parser with subcommands, one-line errors, and options allowed between positionals.

    argparse has no public list of a parser's options, so this class records them as they are added.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._value_options: set[str] = set()
        self._command_group: Any = None
        super().__init__(*args, **kwargs)

    def add_command(self, name: str, summary: str, epilog: str | None = None) -> CommandParser:
        """Add the subcommand `name` and return its parser. The parsed name is stored as `command`.

        `summary` appears in both levels of `--help`, and `epilog` ends the subcommand's help, unwrapped.
        """
        if self._command_group is None:
            self._command_group = self.add_subparsers(dest="command", required=True, metavar="COMMAND")
        return self._command_group.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    def get_value_options(self) -> set[str]:
        """Return the option strings that take a value, in this parser and in every subcommand."""
        subparsers = () if self._command_group is None else self._command_group.choices.values()
        return self._value_options.union(*(subparser.get_value_options() for subparser in subparsers))

    def add_argument(self, *args: Any, **kwargs: Any) -> argparse.Action:
        """Add an argument as argparse does, and record whether it takes a value."""
        return self._add_and_record_argument(super().add_argument, *args, **kwargs)

    def add_argument_group(self, *args: Any, **kwargs: Any) -> Any:
        """Return a new argument group whose options are recorded."""
        return self._record_group_arguments(super().add_argument_group(*args, **kwargs))

    def add_mutually_exclusive_group(self, **kwargs: Any) -> Any:
        """Return a new mutually exclusive group whose options are recorded."""
        return self._record_group_arguments(super().add_mutually_exclusive_group(**kwargs))

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Parse `args` into `namespace`. A subcommand's options may appear between its positionals."""
        if self._command_group is not None:  # argparse cannot intermix around a subcommand name.
            return super().parse_known_args(args, namespace)
        return self.parse_known_intermixed_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        """Print `message` as one line, without the usage text, and exit with status 2."""
        self.exit(EXIT_FAILURE, f"{self.prog}: {message}; see `{self.prog} --help`\n")

    def _record_group_arguments(self, group: Any) -> Any:
        group.add_argument = partial(self._add_and_record_argument, group.add_argument)
        return group

    def _add_and_record_argument(
        self, add_argument: Callable[..., argparse.Action], /, *args: Any, **kwargs: Any
    ) -> argparse.Action:
        action = add_argument(*args, **kwargs)
        if action.nargs != 0:
            self._value_options.update(action.option_strings)
        return action


def run_command(parser: CommandParser, argv: Sequence[str] | None, command: Command) -> int:
    """Parse `argv` with `parser`, call `command` with the arguments, and return the exit status.

    The `key=value` arguments, in any position, become `arguments.overrides`. An `argv` of None means that the
    command is the whole process: `sys.argv` is parsed, and the interpreter is tuned for start-up and exit.
    """
    tokens, overrides = _split_overrides(sys.argv[1:] if argv is None else argv, parser.get_value_options())
    arguments = parser.parse_args(tokens)
    arguments.overrides = overrides
    if isinstance(sys.stdout, io.TextIOWrapper):  # The terminal's encoding may lack characters of a name.
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format=f"{parser.prog}: %(message)s")
    exit_status = _EXIT_UNCAUGHT_EXCEPTION
    if argv is None:
        gc.set_threshold(500_000, 2, 5)  # With the default thresholds, imports take 50% longer.
        # Exit handlers run in reverse order, so this handler follows those that the libraries register later.
        atexit.register(lambda: _exit_without_teardown(exit_status))
    exit_status = _call_command(parser.prog, command, arguments)
    return exit_status


def _split_overrides(argv: Sequence[str], value_options: set[str]) -> tuple[list[str], list[str]]:
    """Return the tokens of `argv` that are for argparse, and the `key=value` overrides.

    A token is not an override if it follows one of `value_options` or names an existing file.
    """
    tokens: list[str] = []
    overrides: list[str] = []
    for previous_token, token in zip(["", *argv], argv, strict=False):
        is_override = (
            _OVERRIDE_PATTERN.fullmatch(token)
            and previous_token not in value_options
            and not Path(token[:_MAX_FILE_NAME_LENGTH]).exists()
        )
        (overrides if is_override else tokens).append(token)
    return tokens, overrides


def _exit_without_teardown(exit_status: int) -> NoReturn:
    """End the process with `exit_status`, skipping the teardown of modules and native libraries.

    With PyTorch imported, that teardown costs about 0.7 s of CPU time, or 0.2 s after `gc.freeze()`, and
    `os._exit` is the only way to skip it.
    """
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(exit_status)


def _call_command(program: str, command: Command, arguments: argparse.Namespace) -> int:
    try:
        exit_status = command(arguments)
        sys.stdout.flush()
        return exit_status
    except UserError as error:
        print_error(program, error)
        return EXIT_FAILURE
    except BrokenPipeError:  # For example after `| head`. Redirect stdout, or the final flush fails again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _EXIT_BROKEN_PIPE
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
