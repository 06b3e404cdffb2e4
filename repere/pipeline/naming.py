"""From analyses to named people, without media. The shows of one call share voices, faces and spellings."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike

from pyannote.core import Annotation, Segment, Timeline

from repere.core.analysis import MODALITIES, Analysis, build_spoken_timeline
from repere.core.corrections import Correction, apply_corrections
from repere.core.identity import Identity, build_people
from repere.core.names import get_name_key
from repere.core.result import Result, get_status
from repere.core.thresholds import BUILTIN_VOICE_MODEL
from repere.fusion.base import Context, Matcher, count_first_caption_names, shares_across_shows
from repere.fusion.caption_repair import repair_damaged_captions
from repere.fusion.gallery_scoring import find_gallery_matches
from repere.gallery.auto_enrolment import update_gallery
from repere.gallery.store import Gallery
from repere.nlp.catalogue import Catalogue
from repere.nlp.phonetic_matching import (
    PhoneticIndex,
    compute_phonetic_similarity,
    correct_spoken_names,
    respell_attributed_mentions,
)
from repere.pipeline.models import build_gallery_matchers, check_gallery_models, get_compatible_model_ids
from repere.recognition.external import ExternalIdentification
from repere.settings import Settings

type StrPath = str | PathLike[str]


@dataclass(frozen=True)
class NamingResources:
    """The sources of names besides the shows themselves."""

    gallery: Gallery | None = None
    learn: bool = False
    """Whether the people that the shows name are added to `gallery`."""
    catalogue: Catalogue = field(default_factory=Catalogue)
    identified: Mapping[str, Annotation] = field(default_factory=dict)
    """Another tool's speaker identification, by uri."""
    corrections: Mapping[str, Sequence[Correction]] = field(default_factory=dict)
    """The user's corrections, by video digest."""


def name_shows(
    analyses: Collection[Analysis], settings: Settings, resources: NamingResources
) -> Iterator[tuple[Analysis, list[Identity]]]:
    """Yield each of `analyses` with normalized spellings, and its identities before its own corrections.

    Each show is first named alone and enrolled in a gallery, and then named with the samples of all the
    others, so their order does not matter. `analyses` is iterated up to four times.
    """
    gallery, catalogue = resources.gallery, resources.catalogue
    settings_by_voice: dict[str, Settings] = {}  # The default voice model is that of each analysis.
    written_names, first_caption_counts = set[str](), count_first_caption_names([])
    for analysis in map(catalogue.canonicalize_names, map(repair_damaged_captions, analyses)):
        written_names |= {name for caption in analysis.get_captions() for name in caption.names}
        first_caption_counts += count_first_caption_names([analysis])
        if (voice_id := _get_voice_model_id(analysis)) not in settings_by_voice:
            settings_by_voice[voice_id] = replace(settings, voice=settings.voice.pin_model(voice_id))
            if gallery:
                check_gallery_models(gallery, settings_by_voice[voice_id])
    known_names = PhoneticIndex(
        [*written_names, *catalogue.spellings, *(gallery.get_names() if gallery else ())]
    )

    def normalize_spellings(analysis: Analysis) -> Analysis:
        return catalogue.canonicalize_names(
            correct_spoken_names(repair_damaged_captions(analysis), known_names)
        )

    def build_matchers() -> dict[str, list[Matcher]]:
        return {
            voice_id: build_gallery_matchers(gallery, voice_settings) if gallery else []
            for voice_id, voice_settings in settings_by_voice.items()
        }

    if resources.learn or (shares_across_shows(settings.fusion) and len(analyses) > 1):
        if not (resources.learn and gallery):
            gallery = gallery.copy() if gallery else Gallery(None, create=True)
        learning_gallery, initial_matchers = gallery, build_matchers()

        def enrol_show(analysis: Analysis, matchers: Sequence[Matcher] = ()) -> list[Identity]:
            analysis, voice_id = normalize_spellings(analysis), _get_voice_model_id(analysis)
            hiding_matchers = list(filter(_has_hidden_person, initial_matchers[voice_id]))
            model_ids = get_compatible_model_ids(settings_by_voice[voice_id])
            identities = settings.fusion(analysis, Context(first_caption_counts=first_caption_counts))
            identities = _respell_heard_names(redact_hidden_names(identities, hiding_matchers), matchers)
            identities = apply_corrections(identities, get_corrections(analysis, resources))
            update_gallery(learning_gallery, analysis, identities, compatible_model_ids=model_ids)
            return identities

        # A heard name that resembles a known one is compared with the gallery once every show is enrolled,
        # so that a misrecognition does not remain in it as a second person.
        doubtful_digests = {
            analysis.source.digest
            for analysis in analyses
            if analysis.source and _has_doubtful_spelling(enrol_show(analysis), known_names)
        }
        if doubtful_digests:
            all_matchers = build_matchers()
            for analysis in analyses:
                if analysis.source and (digest := analysis.source.digest) in doubtful_digests:
                    matchers = all_matchers[_get_voice_model_id(analysis)]
                    enrol_show(analysis, [matcher.exclude_source(digest) for matcher in matchers])

    gallery_matchers = build_matchers()
    for analysis in map(normalize_spellings, analyses):
        source, timeline = analysis.source, resources.identified.get(analysis.uri)
        matchers = [
            matcher.exclude_source(source.digest) if source else matcher
            for matcher in gallery_matchers[_get_voice_model_id(analysis)]
        ]
        external_matchers = [] if timeline is None else [ExternalIdentification(timeline)]
        identities = settings.fusion(analysis, Context([*external_matchers, *matchers], first_caption_counts))
        analysis = respell_attributed_mentions(analysis, identities)
        yield analysis, _apply_catalogue(redact_hidden_names(identities, matchers), catalogue)


def get_corrections(analysis: Analysis, resources: NamingResources) -> Sequence[Correction]:
    """Return the corrections in `resources` that were made on the video of `analysis`."""
    return resources.corrections.get(analysis.source.digest, ()) if analysis.source else ()


def redact_hidden_names(identities: list[Identity], matchers: Sequence[Matcher]) -> list[Identity]:
    """Return `identities` without the names of those whom `matchers` recognise as never to be identified."""
    if not any(map(_has_hidden_person, matchers)):
        return identities
    return [
        Identity(None, identity.turns, identity.tracks, is_hidden=True, former_name=identity.name)
        if match and match.person.is_hidden
        else identity
        for identity, match in zip(identities, find_gallery_matches(identities, matchers), strict=True)
    ]


def build_result(analysis: Analysis, identities: Sequence[Identity], fusion_name: str) -> Result:
    """Return the result for `analysis`, with the names of hidden `identities` removed from its mentions."""
    hidden_names = [
        identity.former_name for identity in identities if identity.is_hidden and identity.former_name
    ]
    if hidden_names:
        # A misrecognition that was not respelt would still reveal the name.
        mentions = [
            mention
            for mention in analysis.get_mentions()
            if not any(compute_phonetic_similarity(mention.name, name) for name in hidden_names)
        ]
        analysis = replace(analysis, mentions=mentions, spoken=build_spoken_timeline(mentions))
    return Result(analysis, build_people(identities), fusion_name)


def name_together(
    analyses: Iterable[Analysis],
    settings: Settings | None = None,
    identified: Mapping[str, Annotation] | None = None,
    *,
    gallery: StrPath | Gallery | None = None,
    learn: bool = False,
    names: StrPath | None = None,
) -> list[Result]:
    """Name the people of several shows, which share voices, faces and spellings.

    Args:
        analyses: The shows, from `Result.analysis` or `read_timelines`.
        settings: By default, `Settings()`.
        identified: Another tool's speaker identification, by uri.
        gallery: A gallery of enrolled people, or its path.
        learn: Whether to add the people that the shows name to `gallery`, which is created if necessary.
        names: The path of a CSV catalogue of spellings and ids.

    Returns:
        A result for each of `analyses`, in order.
    """
    settings = settings or Settings()
    if gallery is not None and not isinstance(gallery, Gallery):
        gallery = Gallery(gallery, create=learn)
    resources = NamingResources(gallery, learn and gallery is not None, Catalogue(names), identified or {})
    return [
        build_result(analysis, identities, settings.fusion_name)
        for analysis, identities in name_shows(list(analyses), settings, resources)
    ]


def name(
    analysis: Analysis,
    settings: Settings | None = None,
    identified: Annotation | None = None,
    *,
    gallery: StrPath | Gallery | None = None,
    learn: bool = False,
    names: StrPath | None = None,
) -> Result:
    """Name the people of one show, without decoding media.

    Args:
        analysis: The show, from `Result.analysis` or `read_timelines`.
        settings: By default, `Settings()`.
        identified: Another tool's speaker identification of the show.
        gallery: A gallery of enrolled people, or its path.
        learn: Whether to add the people that the show names to `gallery`, which is created if necessary.
        names: The path of a CSV catalogue of spellings and ids.
    """
    identified_by_uri = None if identified is None else {analysis.uri: identified}
    return name_together([analysis], settings, identified_by_uri, gallery=gallery, learn=learn, names=names)[
        0
    ]


def crop_analysis(analysis: Analysis, regions: Iterable[Segment]) -> Analysis:
    """Return `analysis` with its four timelines cropped to `regions`."""
    support = Timeline(regions).support()
    return replace(
        analysis, **{modality: getattr(analysis, modality).crop(support) for modality in MODALITIES}
    )


def _is_heard(identity: Identity) -> bool:
    return bool(identity.name) and get_status(identity.evidence) == "heard"


def _has_doubtful_spelling(identities: Sequence[Identity], known_names: PhoneticIndex) -> bool:
    """Return whether one of `identities` has a heard name that resembles one of `known_names`."""
    heard_names = [identity.name or "" for identity in identities if _is_heard(identity)]
    return any(name not in known_names and known_names.find_nearest(name) for name in heard_names)


def _respell_heard_names(identities: list[Identity], matchers: Sequence[Matcher]) -> list[Identity]:
    """Give each of `identities` with a heard name the similar written name that `matchers` recognise."""
    heard_identities = list(filter(_is_heard, identities)) if matchers else []
    for identity, match in zip(
        heard_identities, find_gallery_matches(heard_identities, matchers), strict=True
    ):
        # A support below 1 means that the gallery's spelling was only heard too.
        if (
            match
            and match.person.support >= 1
            and compute_phonetic_similarity(identity.name or "", match.person.name)
        ):
            identity.name = match.person.name
    return identities


def _get_voice_model_id(analysis: Analysis) -> str:
    """Bare timelines have no voices, and count as the built-in model's so that none is downloaded."""
    return (analysis.source.model_ids if analysis.source else {}).get("voice", BUILTIN_VOICE_MODEL)


def _has_hidden_person(matcher: Matcher) -> bool:
    return any(person.is_hidden for person in matcher.people)


def _apply_catalogue(identities: list[Identity], catalogue: Catalogue) -> list[Identity]:
    """Give `identities` the catalogue's names and ids, and merge those that were aliases of one name."""
    identities_by_key: dict[object, Identity] = {}
    for identity in identities:
        identity.name = identity.name and catalogue.get_canonical_name(identity.name)
        key = get_name_key(identity.name) if identity.name else identity
        if (merged := identities_by_key.setdefault(key, identity)) is not identity:
            merged.merge(identity)
        merged.catalogue_id = catalogue.get_person_id(merged.name)
    return list(identities_by_key.values())
