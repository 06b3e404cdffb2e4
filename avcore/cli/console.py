"""Console output: one-line errors, tables and progress bars."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from avcore.escaping import escape_control_characters
from avcore.progress import Progress

if TYPE_CHECKING:
    from rich.console import Console

EXIT_FAILURE = 2


def print_error(program: str, error: object) -> None:
    """Print `error` as one line on stderr, prefixed with the `program` name."""
    print(f"{program}: {escape_control_characters(error)}", file=sys.stderr)


def format_number(value: float | None, decimals: int = 1) -> str:
    """Return `value` with `decimals` digits after the point, or "-" for None."""
    return "-" if value is None else f"{value:.{decimals}f}"


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[str]], text_column_count: int = 1
) -> None:
    """Print `title`, `header` and `rows` on stdout, without truncating cells on a narrow terminal.

    The first `text_column_count` columns are left-aligned. The others hold numbers and are right-aligned.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = [
        Column(name, justify="left" if index < text_column_count else "right")
        for index, name in enumerate(header)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(width=1000, markup=False, emoji=False, highlight=False)
    console.print(title, style="bold")
    console.print(table)


@contextmanager
def show_progress_bars(title: str) -> Iterator[Progress]:
    """Yield a progress callback that draws a bar on stderr for each stage, labelled with `title`.

    The bars are erased when the block exits, and are not drawn unless stderr is a terminal.
    """
    from rich import progress

    console = _get_stderr_console()
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bars:
        loading_task = bars.add_task(f"{title}: loading", total=None)
        tasks_by_stage: dict[str, progress.TaskID] = {}

        def update_bars(stage: str, completed: float, total: float) -> None:
            if stage not in tasks_by_stage:
                bars.update(loading_task, visible=False)
                for previous_task in tasks_by_stage.values():
                    bars.update(previous_task, completed=1, total=1)
                tasks_by_stage[stage] = bars.add_task(f"{title}: {stage}")
            bars.update(tasks_by_stage[stage], completed=completed, total=total)

        yield update_bars


@cache
def _get_stderr_console() -> Console:
    """Nested progress displays, such as a download during an analysis, must share one console."""
    from rich.console import Console

    return Console(stderr=True)
