"""Generation of marked-up captions from a grammar for each language and Faker's data."""

import re
import string
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import faker.providers.geo.en_US
import yaml
from faker import Faker

from repere.nlp.lexicon import MULTILINGUAL_MODEL, read_vocabulary
from repere.training.data.captions.examples import strip_markup
from repere.written.names.tokens import LINE_BREAK

LANGUAGE_WEIGHTS = {
    **{"en": 26, "fr": 12, "de": 14, "es": 11, "pt": 8, "it": 8},
    **{"ru": 5, "ko": 5, "zh": 4, "ja": 3, "el": 1.5, "vi": 1.5},
}
_TEMPLATE_DIRECTORY = Path(__file__).parent / "templates"
# People of every origin appear in the captions of every language.
_FOREIGN_LOCALES = (
    *("en_US", "en_IN", "en_NG", "en_PK", "fr_FR", "fr_DZ", "de_DE", "es_ES", "it_IT", "pt_BR", "nl_NL"),
    *(
        "pl_PL",
        "cs_CZ",
        "tr_TR",
        "sv_SE",
        "fi_FI",
        "hu_HU",
        "ro_RO",
        "hr_HR",
        "lt_LT",
        "id_ID",
        "sw",
        "sl_SI",
    ),
)
_ROMANIZED_LOCALES = ("ja_JP", "zh_CN")
_LATIN_LANGUAGES = {"en", "fr", "de", "es", "pt", "it"}
_CYRILLIC_TO_LATIN = dict(
    zip(
        map(ord, "абвгґдеёєжзиіїйклмнопрстуфхцчшщыэюяьъ"),
        "a,b,v,h,g,d,e,e,ye,zh,z,i,i,yi,y,k,l,m,n,o,p,r,s,t,u,f,kh,ts,ch,sh,shch,y,e,yu,ya,,".split(","),  # noqa: SIM905
        strict=True,
    )
)
_SYMBOL_PATTERN = re.compile(r"\{(\w+)\}")
_OCR_CONFUSIONS = {"I": "l", "l": "I", "O": "D", "e": "c", "n": "h", "i": "l", "a": "o", "E": "F", "t": "f"}
_POOL_SIZE = 1500  # samples for each Faker method and language

type Grammar = dict[str, Sequence[str]]


class CaptionGenerator:
    """Generates captions deterministically from `seed`. `real_markup` supplies English names and roles."""

    def __init__(self, seed: int, real_markup: Sequence[str] = (), pool_size: int = _POOL_SIZE) -> None:
        self._random = Random(seed)
        self._seed = seed
        self._pool_size = pool_size
        self._fakers: dict[str, Faker] = {}
        self._words = [word for word in read_vocabulary(MULTILINGUAL_MODEL) if word.isalpha()]
        shared_symbols = self._build_shared_symbols() | _collect_real_symbols(real_markup)
        self._grammars = {
            language: self._build_grammar(language, shared_symbols) for language in LANGUAGE_WEIGHTS
        }

    def generate_markup(self, count: int) -> list[str]:
        """Return `count` captions in the notation of `parse_markup`."""
        languages = self._random.choices(list(LANGUAGE_WEIGHTS), list(LANGUAGE_WEIGHTS.values()), k=count)
        texts = (self._expand_symbol("caption", self._grammars[language]) for language in languages)
        return [self.augment_markup(re.sub(r" *// *", LINE_BREAK, text)) for text in texts]

    def augment_markup(self, markup: str) -> str:
        """Return `markup` with random casing, and with the errors of OCR."""
        random = self._random
        if random.random() < 0.15:
            markup = markup.upper()
        lines = []
        for line in markup.split(LINE_BREAK):
            sample = random.random()
            if sample < 0.22:
                line = line.upper()
            elif sample < 0.3:  # `Marie DURAND`
                line = re.sub(r"(<\S+ )([^>]+)", lambda match: match[1] + match[2].upper(), line)
            elif sample < 0.34:
                line = re.sub(r"<[^>]+", lambda match: match[0].upper(), line)
            elif sample < 0.42 and "<" not in line:
                line = line.title()
            elif sample < 0.435:
                line = line.lower()
            lines.append(line)
        markup = LINE_BREAK.join(lines)
        if random.random() < 0.1:
            markup = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", markup))
        if random.random() < 0.12:
            index = random.randrange(len(markup))
            markup = markup[:index] + _OCR_CONFUSIONS.get(markup[index], markup[index]) + markup[index + 1 :]
        if random.random() < 0.04:
            markup = re.sub(r"(?<=[a-z]{3}) (?=[A-Z]\w\w)|(?<=[.,]) ", "", markup, count=1)
        return markup

    def _expand_symbol(self, symbol: str, grammar: Grammar) -> str:
        template = self._random.choice(grammar[symbol.lower()])
        text = _SYMBOL_PATTERN.sub(lambda match: self._expand_symbol(match[1], grammar), template)
        return text[:1].upper() + text[1:] if symbol[0].isupper() else text

    def _sample_values(self, locales: Sequence[str], method: str, count: int) -> list[str]:
        """Return the distinct results of `count` calls of Faker's `method`, divided among `locales`."""
        values = set()
        for locale in locales:
            if locale not in self._fakers:
                self._fakers[locale] = Faker(locale, use_weighting=False)
                self._fakers[locale].seed_instance(self._seed)
            sample_value: Callable[[], str] | None = getattr(self._fakers[locale], method, None)
            if sample_value:
                values |= {strip_markup(sample_value()) for _ in range(count // len(locales) + 1)}
        return sorted(values - {""})

    def _sample_foreign_names(self, part: str) -> list[str]:
        """Return `part` ("first" or "last") names in Latin script, of which a fifth are spliced from two."""
        cyrillic_names = self._sample_values(["ru_RU", "uk_UA"], f"{part}_name", self._pool_size // 2)
        names = [
            *self._sample_values(_FOREIGN_LOCALES, f"{part}_name", 5 * self._pool_size),
            *self._sample_values(_ROMANIZED_LOCALES, f"{part}_romanized_name", self._pool_size),
            *(name.lower().translate(_CYRILLIC_TO_LATIN).title() for name in cyrillic_names),
        ]
        pairs = (self._random.sample(names, 2) for _ in range(len(names) // 4))
        return names + [
            first[: len(first) // 2 + 1] + last[len(last) // 2 :].lower() for first, last in pairs
        ]

    def _build_shared_symbols(self) -> Grammar:
        random = self._random
        family_names = self._sample_foreign_names("last")
        words = [word for word in self._words if word.islower() and len(word) > 3 and word < "\u0250"]
        # A scrap is a fragment of scene text.
        scraps = [word[random.randrange(2) :][: random.randint(2, 5)] for word in random.sample(words, 2000)]
        return {
            "any_given": self._sample_foreign_names("first"),
            "any_family": family_names,
            "any_word": words,
            "scrap": [*scraps, *map(str.title, scraps), *random.sample(self._words, 1000)],
            "letter": string.ascii_uppercase.replace("X", "").replace("Q", "") + "JJCD",
            "acronym": ["".join(random.choices(string.ascii_uppercase, k=2 + n % 3)) for n in range(900)],
            "number": [str(number) for number in range(1, 100)],
            "clock": [
                *("{number}:{digit}{digit}", "{number}.{digit}{digit}", "{number}:{digit}{digit} PM"),
                *("10:{number}:{number}:{number}", "{number}:{number}:{number}", "{number}/{number}/2019"),
            ],
        }

    def _build_grammar(self, language: str, shared_symbols: Grammar) -> Grammar:
        templates = _read_templates(language)
        locales, size = templates["locales"], self._pool_size
        given_names = self._sample_values(locales, "first_name", size)
        family_names = self._sample_values(locales, "last_name", size)
        jobs = [job for job in self._sample_values(locales, "job", size) if len(job) < 45] or ["Editor"]
        cities = self._sample_values(locales, "city_name", size // 3)
        # Faker composes many cities and companies from names, and those are indistinguishable from people.
        names = {*given_names, *family_names}
        cities = cities or self._sample_values(locales, "city", size // 3)
        cities = [city for city in cities if names.isdisjoint(city.split()[:1])]
        companies = self._sample_values(locales, "company", size // 5)
        if language in _LATIN_LANGUAGES:
            cities += [location[2] for location in faker.providers.geo.en_US.Provider.land_coords]
        script = unicodedata.name(given_names[-1][0]).split()[0]
        symbols: Grammar = {
            "given": given_names,
            "family": family_names,
            "given_character": "".join(given_names),
            "family_character": "".join(family_names),
            "job": jobs,
            "job_word": [word for job in jobs for word in job.lower().split()[1:] if word.isalpha()] or jobs,
            "city": cities,
            "country": self._sample_values(locales, "country", size // 2)
            + self._sample_values(locales, "administrative_unit", size // 8),
            "company": [name for name in companies if not names.issuperset(re.split("[ -]", name))] or jobs,
            "word": self._sample_values(locales[:1], "word", 2 * size),
        }
        if language not in _LATIN_LANGUAGES:
            words = [word for word in self._words if len(word) > 1 and not word[0].isupper()]
            symbols["script_word"] = [word for word in words if unicodedata.name(word[0]).startswith(script)]
        if language == "ru":
            symbols |= {"any_word": symbols["script_word"], "any_given": given_names}
        return shared_symbols | symbols | _read_templates("common") | templates


def _collect_real_symbols(markup: Sequence[str]) -> Grammar:
    """Return the role lines and name words in `markup`, or generated substitutes if it has none."""
    text = LINE_BREAK.join(markup)
    names = [name.title().split() for name in re.findall(r"<(\w{2,} .+)>", text)]
    return {
        "real_role": re.findall(r">.*\n\[(.+)\]", text) or ["{occupation}"],
        "real_given": [words[0] for words in names] or ["{given}"],
        "real_family": [words[-1] for words in names] or ["{family}"],
    }


def _read_templates(name: str) -> Grammar:
    """Return the alternatives of each symbol in the template file `name`, each repeated by its weight."""
    document = yaml.safe_load((_TEMPLATE_DIRECTORY / f"{name}.yaml").read_text(encoding="utf-8"))
    grammar: Grammar = {}
    for symbol, text in document.items():
        weighted = re.findall(r"\s*(?:(\d+)\* )?([^;]+)", text)
        grammar[symbol] = [
            template.replace("~", "") for weight, template in weighted for _ in range(int(weight or 1))
        ]
    return grammar
