"""Erasure of a person's biometric data from a gallery and from the output directories named with it."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from avcore.io.atomic import remove_temporary_files
from repere.archive.correction_transfer import build_embedding_matchers, read_confirmed_identities
from repere.archive.fusion import resolve_identities
from repere.archive.index import write_index
from repere.archive.registry import get_output_directories
from repere.archive.storage.locking import lock_store
from repere.archive.storage.result_store import ResultStore
from repere.archive.storage.snapshot import FusionSnapshot
from repere.core.analysis import Sample
from repere.core.corrections import apply_corrections
from repere.core.identity import GalleryPerson, Identity
from repere.core.names import get_name_key
from repere.fusion.gallery_scoring import find_gallery_matches
from repere.gallery.model_ids import select_comparable_samples
from repere.gallery.schema import is_embedding_model
from repere.gallery.store import Gallery
from repere.recognition.base import EnrolledSamples

type _SamplesByModel = Mapping[str, Sequence[Sample]]


def forget_person(gallery: Gallery, name: str, output_directories: Iterable[Path] = ()) -> list[Path]:
    """Erase the person `name` from `gallery`, its registered directories and `output_directories`.

    Returns the directories in which a result changed. The gallery is modified last, so that an interrupted
    call can be repeated.
    """
    person, samples_by_model = gallery.get_person_samples(name)
    directories = [*get_output_directories(gallery.path), *(path.resolve() for path in output_directories)]
    changed_directories = [
        directory
        for directory in dict.fromkeys(directories)
        if _erase_from_store(ResultStore(directory), person, samples_by_model)
    ]
    gallery.forget(name)
    return changed_directories


def _erase_from_store(store: ResultStore, person: GalleryPerson, samples_by_model: _SamplesByModel) -> bool:
    """Remove the embeddings and portraits of `person`, but not the name or the times; True if any changed."""
    if not store.exists():
        return False
    has_changed = False
    with lock_store(store):
        corrections_by_video = store.read_corrections()
        confirmed_identities = read_confirmed_identities(store, corrections_by_video)
        cache_by_digest = {directory.name: directory for directory in store.cache_directory.glob("*/")}
        for snapshot, corrections in store.iter_snapshots(corrections_by_video):
            # Transferred corrections go into the snapshot: without the samples they cannot be recomputed.
            base_identities = resolve_identities(snapshot, (), confirmed_identities)
            identities = apply_corrections(base_identities, corrections)
            erased_members = {
                member
                for identity in _match_identities(snapshot, identities, person, samples_by_model)
                for member in identity.members
                if member.to_sample().values.size
            }
            video_cache_directory = cache_by_digest.pop(snapshot.video_digest, None)
            if video_cache_directory and erased_members:
                shutil.rmtree(video_cache_directory)
            if erased_members or store.is_outdated(snapshot, identities):
                stripped_identities = [identity.strip_samples(erased_members) for identity in base_identities]
                store.write_show(
                    replace(snapshot, identities=stripped_identities),
                    corrections,
                    apply_corrections(stripped_identities, corrections),
                    state_only=not store.has_result(snapshot.uri),
                )
                has_changed = True
        # Cached analyses and debug videos without a snapshot, and temporary files, may contain the person.
        has_changed |= store.remove_orphaned_debug_videos()
        for video_cache_directory in cache_by_digest.values():
            shutil.rmtree(video_cache_directory)
        for directory in (store.path, store.state_directory):
            remove_temporary_files(directory)
        write_index(store)
    return has_changed


def _match_identities(
    snapshot: FusionSnapshot,
    identities: Sequence[Identity],
    person: GalleryPerson,
    samples_by_model: _SamplesByModel,
) -> list[Identity]:
    """Return the `identities` that have the name of `person` or match their voice or face embeddings.

    The paper's recognisers have no embeddings, so their results match by name only.
    """
    if not snapshot.analysis.source:
        return []

    def get_enrolled_samples(modality: str) -> EnrolledSamples:
        samples = [
            sample
            for model_id in filter(is_embedding_model, samples_by_model)
            for sample in select_comparable_samples(
                samples_by_model[model_id], [model_id], snapshot.model_ids[modality]
            )
            if (sample.variance is None) == (modality == "speaker")
        ]
        return {person: samples} if samples else {}

    voice_samples, face_samples = get_enrolled_samples("speaker"), get_enrolled_samples("head")
    matchers = build_embedding_matchers(voice_samples, face_samples, snapshot.analysis)
    return [
        identity
        for identity, match in zip(identities, find_gallery_matches(identities, matchers), strict=True)
        if match or (identity.name and get_name_key(identity.name) == get_name_key(person.name))
    ]
