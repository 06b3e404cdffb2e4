"""Multilingual word lists: given names, family names, common words, job titles and locations."""

import importlib
import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from types import ModuleType

import faker.providers.address
import faker.providers.job
import faker.providers.person

from avcore.models.hub import fetch_hub_model
from repere.core.names import get_name_key

MULTILINGUAL_MODEL = "google-bert/bert-base-multilingual-cased"
# Only the vocabulary files of these models are fetched. A lower-case token of a cased vocabulary is a word
# that is frequent outside names.
_CASED_VOCABULARY_MODELS = ("google-bert/bert-base-cased", MULTILINGUAL_MODEL)
_VOCABULARY_FILE_NAME = "vocab.txt"
_JOB_LOCALES = (
    *(
        "de_AT",
        "el_GR",
        "en_US",
        "es",
        "fr_CH",
        "fr_FR",
        "ja_JP",
        "ko_KR",
        "pt_BR",
        "pt_PT",
        "ru_RU",
        "vi_VN",
    ),
    "zh_CN",
)
_LOCATION_LOCALES = (
    *("de_DE", "el_GR", "en_GB", "en_US", "es_ES", "fr_FR", "it_IT", "ja_JP", "ko_KR", "pt_BR", "pt_PT"),
    *("ru_RU", "zh_CN"),
)


@dataclass(frozen=True)
class Lexicon:
    """Lower-case common words, and the name keys of names, words of job titles and locations."""

    given_names: frozenset[str]
    family_names: frozenset[str]
    common_words: frozenset[str]
    job_words: frozenset[str]
    locations: frozenset[str]

    @classmethod
    def load(cls) -> Lexicon:
        """Return Faker's names, jobs and locations, and the common words of the BERT vocabularies."""
        jobs = _collect_entries(_import_providers(faker.providers.job, _JOB_LOCALES), "jobs")
        locations = _collect_entries(
            _import_providers(faker.providers.address, _LOCATION_LOCALES),
            *("countries", "states", "regions", "provinces", "cities", "city_names"),
        )
        tokens = {token for model in _CASED_VOCABULARY_MODELS for token in read_vocabulary(model)}
        return cls(
            *load_name_keys(),
            frozenset(token for token in tokens if len(token) > 2 and token.isalpha() and token.islower()),
            frozenset(get_name_key(word) for word in {word for job in jobs for word in job.split()}) - {""},
            frozenset(map(get_name_key, locations)),
        )

    def is_given_name(self, word: str) -> bool:
        """Return whether `word`, up to its first hyphen, is a given name."""
        return get_name_key(word.split("-")[0]) in self.given_names

    def is_family_name(self, word: str) -> bool:
        """Return whether `word`, after its last hyphen, is a family name."""
        return get_name_key(word.split("-")[-1]) in self.family_names

    def is_common_word(self, word: str) -> bool:
        """Return whether `word` is frequent in lower case. It may be a name as well."""
        return word.lower() in self.common_words


@cache
def load_name_keys() -> tuple[frozenset[str], frozenset[str]]:
    """Return the keys of the given names and of the family names of all Faker locales, with no download."""
    locales = [module.name for module in pkgutil.iter_modules(faker.providers.person.__path__)]
    providers = _import_providers(faker.providers.person, locales)
    return (
        frozenset(map(get_name_key, _collect_entries(providers, "first_names", "first_romanized_names"))),
        frozenset(map(get_name_key, _collect_entries(providers, "last_names", "last_romanized_names"))),
    )


def read_vocabulary(model: str) -> list[str]:
    """Return the WordPiece vocabulary of the BERT `model`, in index order."""
    path = fetch_hub_model(model, [_VOCABULARY_FILE_NAME]) / _VOCABULARY_FILE_NAME
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def _import_providers(package: ModuleType, locales: Iterable[str]) -> list[type]:
    """Return the Faker provider in `package` of each of `locales` that the installed version has."""
    available_locales = {module.name for module in pkgutil.iter_modules(package.__path__)}
    return [
        importlib.import_module(f"{package.__name__}.{locale}").Provider
        for locale in locales
        if locale in available_locales
    ]


def _collect_entries(providers: Iterable[type], *attributes: str) -> set[str]:
    lists = [getattr(provider, attribute, ()) for provider in providers for attribute in attributes]
    return {
        entry
        for entries in lists
        if isinstance(entries, Iterable)
        for entry in entries
        if isinstance(entry, str)
    }
