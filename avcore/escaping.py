"""Escaping of untrusted text for terminals and spreadsheets."""

import re

_FORMULA_PATTERN = re.compile(r"\s*([=@]|[+-](?![\d.]*$))")


def escape_control_characters(value: object) -> str:
    """Return `str(value)` with unprintable characters escaped, so that a file name cannot add a line."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1] for character in str(value)
    )


def escape_spreadsheet_formula(text: str) -> str:
    """Return `text` as a CSV cell that a spreadsheet does not evaluate as a formula."""
    return f"'{text}" if _FORMULA_PATTERN.match(text) else text
