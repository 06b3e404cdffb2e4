"""`repere find`, in a module of its own so that it imports neither torch nor Hydra."""

import logging
from argparse import Namespace

from avcore.escaping import escape_control_characters
from repere.archive.search import search_results

logger = logging.getLogger(__name__)

_EXIT_NO_MATCH = 1


def run_find(arguments: Namespace) -> int:
    """Print a tab-separated line for each turn and track of `arguments.name`; return the exit status."""
    has_match = False
    for hit in search_results(arguments.name, arguments.directory):
        has_match = True
        print(
            escape_control_characters(hit.result_path.with_suffix("")),
            _format_timestamp(hit.start_seconds),
            _format_timestamp(hit.end_seconds),
            hit.kind,
            escape_control_characters(hit.name),
            sep="\t",
        )
    if not has_match:
        name = escape_control_characters(arguments.name)
        logger.warning("%s has no speech turn or face track in %s", name, arguments.directory)
    return 0 if has_match else _EXIT_NO_MATCH


def _format_timestamp(seconds: float) -> str:
    """Return `seconds` as H:MM:SS.s."""
    minutes, deciseconds = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{deciseconds / 10:04.1f}"
