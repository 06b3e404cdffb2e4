"""The warnings about a result, which the JSON, the report and the command all show."""

from repere.core.result import Result

# Tesseract's code for the most common language of each script.
_EXAMPLE_LANGUAGES = {
    "Arabic": "ara",
    "Armenian": "hye",
    "Bengali": "ben",
    "Cyrillic": "rus",
    "Devanagari": "hin",
    "Georgian": "kat",
    "Greek": "ell",
    "Hangul": "kor",
    "Hebrew": "heb",
    "Tamil": "tam",
    "Telugu": "tel",
    "Thai": "tha",
    "Vietnamese": "vie",
}


def list_warnings(result: Result) -> list[str]:
    """Return one line for each limitation of `result` that the user can remove, with the remedy."""
    scripts = result.analysis.unread_scripts
    if not scripts:
        return []
    known_scripts = [script for script in scripts if script != "unknown"]
    description = f"in {' and '.join(known_scripts)} script" if known_scripts else "in an unknown script"
    code = next(filter(None, map(_EXAMPLE_LANGUAGES.get, scripts)), "rus")
    return [
        f"On-screen text {description} could not be read, so it names nobody. Install Tesseract's data for "
        f"its language and run again with its code, for example `apt install tesseract-ocr-{code}` and "
        f"`'ocr.languages=[{code}]'`."
    ]
