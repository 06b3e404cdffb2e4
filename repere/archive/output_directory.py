"""The operations on an output directory: naming shows into it, and correcting them without the videos."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from avcore.errors import FileError
from avcore.io.hashing import compute_file_digest
from repere.archive.correction_transfer import read_confirmed_identities
from repere.archive.fusion import fuse_shows, resolve_identities
from repere.archive.index import write_index
from repere.archive.learning import learn_corrections
from repere.archive.registry import register_output_directory
from repere.archive.storage.locking import lock_store
from repere.archive.storage.result_store import ResultStore
from repere.core.analysis import Analysis
from repere.core.corrections import CorrectionsFile
from repere.core.result import Result
from repere.formats.timelines import format_field
from repere.formats.writer import prepare_result_paths
from repere.gallery.store import Gallery
from repere.pipeline.naming import NamingResources, get_corrections
from repere.settings import Settings

_URI_DIGEST_LENGTH = 6  # hex digits that distinguish two videos with the same stem


class OutputDirectory:
    """The directory of results at `path`, which is created on the first write."""

    def __init__(self, path: Path) -> None:
        self._store = ResultStore(path)
        self.path = path
        self.cache_directory = self._store.cache_directory
        self._claimed_uri_keys: set[str] = set()

    def claim_uri(self, video: Path) -> str:
        """Reserve and return the uri for the results of `video`.

        The uri is the stem of `video`, followed by a prefix of its digest if another video has that stem.
        Raises FileError if both uris are reserved, or if the results would overwrite a user's file.
        """
        digest = compute_file_digest(video)
        suffixed_uri = f"{video.stem}-{digest[:_URI_DIGEST_LENGTH]}"
        uris = [suffixed_uri] if self._store.has_snapshot(suffixed_uri) else [video.stem, suffixed_uri]
        for uri in uris:
            uri_key = format_field(uri).casefold()  # Some file systems are case-insensitive.
            if uri_key in self._claimed_uri_keys:
                continue
            if uri == suffixed_uri or not self._is_used_by_other_video(uri, video, digest):
                prepare_result_paths(self.path, uri)  # raises before the analysis, not after it
                self._claimed_uri_keys.add(uri_key)
                return uri
        raise FileError(video, f"is a copy of the video whose results are {suffixed_uri}")

    def name_shows(
        self, analyses: Collection[Analysis], settings: Settings, resources: NamingResources
    ) -> Iterator[Result]:
        """Name `analyses` together, using `settings` and `resources`; write and yield each result.

        The corrections stored in this directory apply to every show that they match.
        """
        corrections_by_video = self._store.read_corrections()
        confirmed_identities = read_confirmed_identities(self._store, corrections_by_video)
        resources = replace(
            resources, corrections={digest: file.corrections for digest, file in corrections_by_video.items()}
        )
        if resources.gallery:
            register_output_directory(resources.gallery.path, self.path)
        for snapshot in fuse_shows(analyses, settings, resources):
            corrections = get_corrections(snapshot.analysis, resources)
            identities = resolve_identities(snapshot, corrections, confirmed_identities)
            yield self._store.write_show(snapshot, corrections, identities)

    def apply_corrections(
        self, corrections_files: Sequence[CorrectionsFile], gallery: Gallery | None
    ) -> Iterator[Result]:
        """Store `corrections_files`; rewrite and yield each result that they change.

        The corrected shows are enrolled in `gallery`, by default in the gallery that learnt from each.
        Raises FileError, before any write, if a file refers to a video that has no result here.
        """
        for corrections_file in corrections_files:
            self._validate_corrections(corrections_file)
        if gallery:
            register_output_directory(gallery.path, self.path)
        corrected_digests = {file.video_digest for file in corrections_files}
        with lock_store(self._store):
            corrections_by_video = self._store.read_corrections()
            for new_file in corrections_files:
                old_file = corrections_by_video.get(new_file.video_digest)
                corrections_by_video[new_file.video_digest] = (
                    old_file.merge(new_file) if old_file else new_file
                )
            self._store.write_corrections(corrections_by_video[digest] for digest in corrected_digests)
            confirmed_identities = read_confirmed_identities(self._store, corrections_by_video)
            for snapshot, corrections in self._store.iter_snapshots(corrections_by_video):
                is_corrected = snapshot.video_digest in corrected_digests
                if is_corrected:
                    learn_corrections(snapshot, corrections, gallery)
                identities = resolve_identities(snapshot, corrections, confirmed_identities)
                if is_corrected or self._store.is_outdated(snapshot, identities):
                    yield self._store.write_show(snapshot, corrections, identities)

    def get_debug_video_path(self, uri: str) -> Path:
        """Return the path of the debug video of `uri`. Every rewrite of that result deletes the video."""
        return self._store.get_debug_video_path(uri)

    def write_index(self) -> Path | None:
        """Write the index page and return its path, or None if no page is written."""
        return write_index(self._store)

    def _is_used_by_other_video(self, uri: str, video: Path, digest: str) -> bool:
        """A video that was modified in place, or moved unmodified, counts as the same video."""
        source = self._store.read_snapshot(uri).analysis.source if self._store.has_snapshot(uri) else None
        return bool(source and source.digest != digest and source.path.resolve() != video.resolve())

    def _validate_corrections(self, corrections_file: CorrectionsFile) -> None:
        uri = corrections_file.uri
        if Path(uri).name != uri or not self._store.has_snapshot(uri):
            raise FileError(self.path, f"contains no result for {uri}; pass the report's directory as --out")
        if self._store.read_snapshot(uri).video_digest != corrections_file.video_digest:
            raise FileError(self.path, f"the result {uri} is from another video than the corrections")
