"""The tagger's input for each token: WordPiece indices, word-list memberships and character shapes."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from repere.core.names import get_name_key, is_unspaced_script
from repere.nlp.lexicon import MULTILINGUAL_MODEL, Lexicon, read_vocabulary
from repere.written import vocabulary
from repere.written.names.tokens import LINE_BREAK, Token

_WORD_LISTS = (
    vocabulary.TITLES,
    vocabulary.ROLES,
    vocabulary.ROLES_OR_SURNAMES,
    vocabulary.ROLE_QUALIFIERS,
    vocabulary.AFFILIATIONS,
    vocabulary.NON_PERSON_WORDS,
    vocabulary.NON_PERSON_PREFIXES,
    vocabulary.HEADLINE_WORDS,
    vocabulary.CREDIT_WORDS,
    vocabulary.VOICE_ONLY_CUES,
    vocabulary.FUNCTION_WORDS,
    vocabulary.CONJUNCTIONS,
    vocabulary.SUFFIXES,
    vocabulary.PARTICLES,
)
_SHAPE_PATTERNS = tuple(
    map(
        re.compile,
        (
            *(r"\d", r"^\d+$", r"\d[:.]\d", r"\w\.$", r"\w-\w", r"(?i)['’]s$", r"^\w['’]"),
            *(r"^\w\.?$", r"^\w\w\.?$", r"^\w{3}\.?$", r"\w{12}", r"(?i)^[b-df-hj-np-tv-xz]+\.?$"),
            *("\n", r"\|", ",", "^:", "[?!¿¡]", r"^[.。]", r"[(\[]", r"[)\]]", "^[\"'“”„«»‘’「」]", "[&+]"),
            "^[-–—•·/]",
        ),
    )
)
_SCRIPTS = ("LATIN", "CYRILLIC", "GREEK", "HANGUL", "CJK", "HIRAGANA", "KATAKANA")
_MIN_COMPOUND_HEAD_LENGTH = 5
_MAX_WORD_LENGTH = 40
_MAX_CJK_TERM_LENGTH = 5
_CACHE_SIZE = 1 << 17

PIECES_PER_TOKEN = 4
LEXICON_FEATURE_COUNT = 6
LIST_FEATURE_COUNT = LEXICON_FEATURE_COUNT + len(_WORD_LISTS)  # These features are first.
FEATURE_COUNT = LIST_FEATURE_COUNT + len(_SHAPE_PATTERNS) + len(_SCRIPTS) + 10

type TokenFeatures = tuple[NDArray[np.int64], NDArray[np.float32]]


class TokenEncoder:
    """Computes the features of tokens from `lexicon` and the multilingual BERT vocabulary."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._index_by_piece = {
            piece: index for index, piece in enumerate(read_vocabulary(MULTILINGUAL_MODEL))
        }
        self._encode_cached = lru_cache(_CACHE_SIZE)(self._encode_token)

    def encode_tokens(self, tokens: Sequence[Token]) -> TokenFeatures:
        """Return the piece indices, (tokens, PIECES_PER_TOKEN), and the features, (tokens, FEATURE_COUNT)."""
        rows = [
            self._encode_cached(token.text, token.word, token.word_offset, token.follows_space)
            for token in tokens
        ]
        return np.array([pieces for pieces, _ in rows]), np.array([features for _, features in rows])

    def _encode_token(self, text: str, word: str, word_offset: int, follows_space: bool) -> TokenFeatures:
        if is_unspaced_script(text):
            first_pieces = [*self._split_pieces(text), self._split_pieces(word[word_offset:][:3])[0]]
            second_pieces = self._split_pieces(word)
            memberships = self._get_character_memberships(word, word_offset)
        else:
            # Captions are often in capitals, so each word is looked up as a proper and as a common noun.
            stem = text.removesuffix(".") or text
            first_pieces, second_pieces = self._split_pieces(stem.title()), self._split_pieces(stem.lower())
            memberships = self._get_word_memberships(stem)
        script = unicodedata.name(text[0], "")
        features = [
            *memberships,
            *(pattern.search(text) is not None for pattern in _SHAPE_PATTERNS),
            *map(script.startswith, _SCRIPTS),
            *(text.isupper(), text.islower(), text[0].isupper(), text[0].isalpha(), follows_space),
            *(1 / len(first_pieces), 1 / len(second_pieces)),
            *(word_offset == 0, word_offset + len(text) == len(word), min(len(word), 8) / 4),
        ]
        pieces = [first_pieces[0], first_pieces[-1], second_pieces[0], second_pieces[-1]]
        return np.array(pieces, np.int64), np.array(features, np.float32)

    def _get_word_memberships(self, word: str) -> list[bool]:
        lexicon, key = self._lexicon, get_name_key(word)
        head_key = get_name_key(word.rpartition("-")[2])  # `Chef` in `SPD-Chef`
        suffixes = (key[index:] for index in range(1, len(key) - _MIN_COMPOUND_HEAD_LENGTH + 1))
        return [
            lexicon.is_given_name(word),
            lexicon.is_family_name(word),
            lexicon.is_common_word(word),
            key in lexicon.job_words,
            key in lexicon.locations,
            not vocabulary.ROLES.isdisjoint(suffixes),
            *(key in word_list or head_key in word_list for word_list in _WORD_LISTS),
        ]

    def _get_character_memberships(self, word: str, offset: int) -> list[bool]:
        """Return the features of `_get_word_memberships` for the substrings of `word` around `offset`."""
        lexicon = self._lexicon
        keys = {
            get_name_key(word[start:end])
            for start in range(max(0, offset - _MAX_CJK_TERM_LENGTH + 1), offset + 1)
            for end in range(max(offset + 1, start + 2), min(len(word), start + _MAX_CJK_TERM_LENGTH) + 1)
        }
        return [
            not keys.isdisjoint(lexicon.given_names),
            not keys.isdisjoint(lexicon.family_names) or get_name_key(word[offset]) in lexicon.family_names,
            word in self._index_by_piece and len(word) > 1,
            not keys.isdisjoint(lexicon.job_words),
            not keys.isdisjoint(lexicon.locations),
            False,
            *(not keys.isdisjoint(word_list) for word_list in _WORD_LISTS),
        ]

    def _split_pieces(self, word: str) -> list[int]:
        """Return the WordPiece indices of `word` by greedy longest match, without unknown characters."""
        if word == LINE_BREAK:
            return [self._index_by_piece["[SEP]"]]
        indices = []
        for part in re.findall(r"[^\W_]+", word[:_MAX_WORD_LENGTH]) or [word]:
            start = 0
            while start < len(part):
                prefix = "##" if start else ""
                ends = range(len(part), start, -1)
                end = next((end for end in ends if prefix + part[start:end] in self._index_by_piece), None)
                if end is not None:
                    indices.append(self._index_by_piece[prefix + part[start:end]])
                start = end or start + 1
        return indices or [self._index_by_piece["[UNK]"]]
