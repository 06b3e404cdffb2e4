"""The tables of people and scores that the commands print."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.table import Column, Table
from rich.text import Text

from avcore.cli.console import format_number
from repere.core.metrics import EgerScore
from repere.core.result import Result
from repere.formats.report.page import format_duration

_MAX_UNNAMED_ROWS = 10


def build_people_table(result: Result) -> Table:
    """Return a table of the participants of `result`: all who are named, and the others with most airtime."""
    participants = result.participants
    listed_people = participants[: sum(bool(person.name) for person in participants) + _MAX_UNNAMED_ROWS]
    title = Text(result.uri, style="bold")
    table = _create_table(["person"], ["speaks", "seen", "name is", "confidence"], title)
    for person in listed_people:
        table.add_row(
            Text(person.label, style="" if person.name else "dim"),
            format_duration(person.speaking_time),
            format_duration(person.screen_time),
            person.status or "",
            "" if person.confidence is None else f"{person.confidence:.2f}",
        )
    if omitted_count := len(participants) - len(listed_people):
        table.add_row(f"{omitted_count} more without a name")
    if background_count := len(result.people) - len(participants):
        table.add_row(Text(f"{background_count} in the background", style="dim"))
    if not result.people:
        table.add_row("nobody")
    return table


def build_score_table(scores: Mapping[str, EgerScore]) -> Table:
    """Return a table with one row for each modality in `scores`."""
    table = _create_table([""], ["EGER %", "confusion", "miss", "false alarm", "of", "precision %"])
    for modality, score in scores.items():
        counts = score.confusion_count, score.miss_count, score.false_alarm_count, score.reference_count
        table.add_row(modality, format_number(score.eger), *map(str, counts), format_number(score.precision))
    return table


def _create_table(
    text_headers: Sequence[str], numeric_headers: Sequence[str], title: Text | None = None
) -> Table:
    columns = [
        *(Column(header, overflow="fold") for header in text_headers),
        *(Column(header, justify="right") for header in numeric_headers),
    ]
    return Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)
