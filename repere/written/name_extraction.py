"""Extraction of the names that a caption introduces, and of their roles, with a learned tagger."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from repere.core.names import get_name_key, is_full_name
from repere.nlp.lexicon import Lexicon
from repere.nlp.ner import PersonTagger
from repere.written import vocabulary
from repere.written.names.features import TokenEncoder
from repere.written.names.spelling import format_name
from repere.written.names.tagger import Candidate, CaptionTagger, Tag, iter_candidates
from repere.written.names.tokens import LINE_BREAK, Token, tokenize_caption
from repere.written.options import WrittenOptions

_MIN_NAME_PROBABILITY = 0.5
_MIN_ROLE_PROBABILITY = 0.5
_MAX_NAME_COUNT = 4  # A caption with more names is a list: a team, a ballot or the closing credits.
_MAX_LINE_CHARACTER_COUNT = 200
_FIELD_SEPARATORS = {LINE_BREAK, "|"}
_BARE_PARTY_TAG_PATTERN = re.compile(r"(?<=\w )[DRI]-[A-Z][A-Za-z.]+$")  # `D-Texas`
_ROLE_PADDING = " ,;:-–—•·/"


class ExtractedName(NamedTuple):
    """A name that a caption introduces."""

    line_index: int
    """The index of the first caption line that contains the name."""
    name: str
    probability: float = 1.0
    """The probability that the caption introduces a person of this name."""
    roles: tuple[str, ...] = ()
    """The person's role, party and organisation lines, as written."""
    line_count: int = 1

    @property
    def line_indices(self) -> range:
        """The indices of the caption lines that contain the name."""
        return range(self.line_index, self.line_index + self.line_count)


class _Role(NamedTuple):
    start: int  # the offset in the caption
    line_index: int
    text: str


class NameExtractor:
    """Tags captions with `caption_tagger`, by default the bundled one, and rescores names with `tagger`."""

    def __init__(self, tagger: PersonTagger, caption_tagger: CaptionTagger | None = None) -> None:
        self._ner_tagger = tagger
        self._caption_tagger = caption_tagger or CaptionTagger.read()
        self._encoder = TokenEncoder(Lexicon.load())

    def extract_names(self, lines: Sequence[str]) -> list[ExtractedName]:
        """Return the distinct names that the `lines` of one caption introduce, in reading order.

        Separate pieces of text on one line, such as a logo and a name, are joined by ` | `.
        """
        return self.extract_batch([lines])[0]

    def extract_batch(self, captions: Sequence[Sequence[str]]) -> list[list[ExtractedName]]:
        """Return the result of `extract_names` for each of `captions`, with batched model calls."""
        texts = [LINE_BREAK.join(map(_normalize_line, lines)) for lines in captions]
        tokens_by_text = {text: _tokenize_lines(text) for text in texts if text.strip()}
        predictions = self._caption_tagger.predict_tags(
            [self._encoder.encode_tokens(tokens) for tokens in tokens_by_text.values()]
        )
        candidate_names = [
            _format_candidates(tokens, probabilities)
            for tokens, probabilities in zip(tokens_by_text.values(), predictions, strict=True)
        ]
        ner_log_odds = compute_ner_log_odds(
            self._ner_tagger, (name for names in candidate_names for name in names.values())
        )
        names_by_text = {}
        for text, probabilities, names in zip(tokens_by_text, predictions, candidate_names, strict=True):
            accepted_names = {}
            for candidate, name in names.items():
                probability = self._caption_tagger.rescore_candidate(candidate, ner_log_odds[name])
                if probability >= _MIN_NAME_PROBABILITY:
                    accepted_names[candidate._replace(probability=probability)] = name
            names_by_text[text] = _build_names(text, tokens_by_text[text], probabilities, accepted_names)
        return [list(names_by_text.get(text, [])) for text in texts]


def compute_ner_log_odds(tagger: PersonTagger, names: Iterable[str]) -> dict[str, float]:
    """Return the log-odds of `tagger` for each of `names`; 0 outside Latin script, where it is untrained."""
    log_odds = dict.fromkeys(names, 0.0)
    latin_names = [name for name in log_odds if unicodedata.name(name[0], "").startswith("LATIN")]
    return log_odds | dict(zip(latin_names, tagger.compute_log_odds(latin_names), strict=True))


def _normalize_line(line: str) -> str:
    line = " ".join(unicodedata.normalize("NFKC", line).split())
    line = _BARE_PARTY_TAG_PATTERN.sub(r"(\g<0>)", line)
    return line if len(line) <= _MAX_LINE_CHARACTER_COUNT else ""


def _tokenize_lines(text: str) -> list[Token]:
    """Return the tokens of `text` without the line breaks of its empty lines."""
    return [
        token
        for token in tokenize_caption(text.rstrip())
        if token.text != LINE_BREAK or text[max(token.start - 1, 0)] != LINE_BREAK
    ]


def _extend_particles(tokens: list[Token], probabilities: np.ndarray) -> np.ndarray:
    """Return `probabilities` such that a name does not end in particles that start in lower case: `de La`."""
    probabilities = probabilities.copy()
    inside, is_particle = probabilities[:, Tag.NAME_INSIDE], False
    for index, (token, following) in enumerate(pairwise(tokens)):
        is_particle = token.text.lower() in vocabulary.PARTICLES and (is_particle or token.text.islower())
        if is_particle and following.text[0].isupper():
            inside[index + 1] = max(inside[index], inside[index + 1])
    return probabilities


def _format_candidates(tokens: list[Token], probabilities: np.ndarray) -> dict[Candidate, str]:
    return {
        candidate: name
        for candidate in iter_candidates(_extend_particles(tokens, probabilities))
        if (name := format_name(tokens[candidate.start : candidate.end]))
    }


def _build_names(
    text: str, tokens: list[Token], probabilities: np.ndarray, names: dict[Candidate, str]
) -> list[ExtractedName]:
    """Return the distinct `names` of the caption `text`, with their lines and roles."""
    if not 0 < len(names) <= _MAX_NAME_COUNT:
        return []
    candidates = list(names)
    role_groups = _assign_roles(
        _find_roles(text, tokens, probabilities, candidates),
        [tokens[candidate.start].start for candidate in candidates],
    )
    names_by_key: dict[str, ExtractedName] = {}
    for candidate, following, roles in zip(candidates, [*candidates[1:], None], role_groups, strict=True):
        name, start, end = names[candidate], tokens[candidate.start].start, tokens[candidate.end - 1].end
        if following and not is_full_name(name) and " " in names[following]:
            separator = text[end : tokens[following.start].start].strip()
            if separator in {"&", "+"} or get_name_key(separator) in vocabulary.CONJUNCTIONS:
                name += f" {names[following].split()[-1]}"  # `Ann and Tom Baker`
        line_index, line_count = text.count(LINE_BREAK, 0, start), text.count(LINE_BREAK, start, end) + 1
        names_by_key.setdefault(
            get_name_key(name), ExtractedName(line_index, name, candidate.probability, roles, line_count)
        )
    return list(names_by_key.values())


def _find_roles(
    text: str, tokens: list[Token], probabilities: np.ndarray, candidates: Sequence[Candidate]
) -> list[_Role]:
    """Return the fields of `text` outside `candidates` whose words are on average tagged as a role."""
    is_separator = np.array([token.text in _FIELD_SEPARATORS for token in tokens])
    for candidate in candidates:
        is_separator[candidate.start : candidate.end] = True
        for index in range(candidate.end, len(tokens) - 1):
            if tokens[index].text == LINE_BREAK:
                break
            # OCR reads a vertical bar after a name as a letter.
            is_separator[index] |= tokens[index].text in {"I", "l"} and tokens[index].follows_space
    roles = []
    for is_excluded, group in groupby(range(len(tokens)), is_separator.__getitem__):
        indices = list(group)
        word_indices = [index for index in indices if tokens[index].text[0].isalpha()]
        if is_excluded or not word_indices:
            continue
        if probabilities[word_indices, Tag.ROLE].mean() >= _MIN_ROLE_PROBABILITY:
            start = tokens[indices[0]].start
            role = text[start : tokens[indices[-1]].end].strip(_ROLE_PADDING)
            roles.append(
                _Role(start, text.count(LINE_BREAK, 0, start), re.sub(r"^\(([^()]*)\)$", r"\1", role))
            )
    return roles


def _assign_roles(roles: Sequence[_Role], name_starts: Sequence[int]) -> list[tuple[str, ...]]:
    """Return the texts of `roles` for each name, given the names' offsets `name_starts` in the caption."""
    groups: list[list[str]] = [[] for _ in name_starts]
    for _, group in groupby(roles, lambda role: role.line_index):
        line_roles = list(group)
        for column_index, role in enumerate(line_roles):
            if len(line_roles) == len(name_starts):
                name_indices: Iterable[int] = [column_index]
            elif roles[0].start > name_starts[-1]:  # `Ann Baker & Tom Lee`, `Students`
                name_indices = range(len(name_starts))
            elif roles[0].start < name_starts[0]:  # Each role precedes its name.
                name_indices = [min(sum(start < role.start for start in name_starts), len(name_starts) - 1)]
            else:
                name_indices = [sum(start < role.start for start in name_starts) - 1]
            for name_index in name_indices:
                groups[name_index].append(role.text)
    return [tuple(dict.fromkeys(group)) for group in groups]


@cache
def get_default_extractor() -> NameExtractor:
    """Return a shared extractor with the default NER model on the CPU, loading it on the first call."""
    return NameExtractor(PersonTagger(WrittenOptions().ner, "cpu"))


def find_names(lines: Sequence[str]) -> list[str]:
    """Return the names of the people that one caption introduces, in reading order.

    Args:
        lines: The caption's lines of text from top to bottom, or one string with line breaks.

    >>> find_names(["Sen. MARY O'NEIL (D)", "Budget Committee"])
    ["Mary O'Neil"]
    >>> find_names(["Tributes paid to Mary O'Neil"])
    []
    """
    lines = lines.splitlines() if isinstance(lines, str) else lines
    extracted_names = get_default_extractor().extract_names([line for line in lines if line.strip()])
    return [extracted.name for extracted in extracted_names]
