"""The user's catalogue of people: canonical names, ids and aliases from a CSV file."""

import re
from collections import defaultdict
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from avcore.io.text_file import read_csv
from repere.core.analysis import Analysis, build_spoken_timeline, build_written_timeline
from repere.core.names import get_glyph_key


class _CatalogueEntry(NamedTuple):
    person_id: str
    name: str


class Catalogue:
    """The people in the CSV file at `path`; empty if `path` is None.

    The columns are `id`, `name` and, optionally, `aliases` separated by `;` or `|`. `spellings` lists every
    name and alias.
    """

    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        self._entries_by_glyph_key: dict[str, set[_CatalogueEntry]] = defaultdict(set)
        self.spellings: list[str] = []
        for person_id, name, aliases in read_csv(Path(path), ["id", "name"], ["aliases"]) if path else ():
            entry = _CatalogueEntry(person_id, " ".join(name.split()))
            for spelling in (name, *filter(None, map(str.strip, re.split(r"[;|]", aliases)))):
                self._entries_by_glyph_key[get_glyph_key(spelling)].add(entry)
                self.spellings.append(spelling)

    def get_canonical_name(self, spelling: str) -> str:
        """Return the catalogue's name for `spelling`, or `spelling` itself if it is unknown or ambiguous."""
        names = {entry.name for entry in self._entries_by_glyph_key.get(get_glyph_key(spelling), ())}
        return names.pop() if len(names) == 1 else spelling

    def get_person_id(self, name: str | None) -> str | None:
        """Return the id of the person called `name`, or None unless exactly one entry matches."""
        entries = self._entries_by_glyph_key.get(get_glyph_key(name or ""), ())
        return min(entries).person_id if len(entries) == 1 else None

    def canonicalize_names(self, analysis: Analysis) -> Analysis:
        """Return `analysis` with the canonical names in its captions and mentions."""
        if not self._entries_by_glyph_key:
            return analysis
        captions = [
            replace(caption, names=tuple(map(self.get_canonical_name, caption.names)))
            for caption in analysis.get_captions()
        ]
        mentions = [
            replace(mention, name=self.get_canonical_name(mention.name))
            for mention in analysis.get_mentions()
        ]
        return replace(
            analysis,
            captions=captions,
            written=build_written_timeline(captions),
            mentions=mentions,
            spoken=build_spoken_timeline(mentions),
        )
