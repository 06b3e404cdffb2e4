"""The layout of an output directory, and all reads and writes of its result and state files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from avcore.errors import FileError
from avcore.io.atomic import write_files
from repere.archive.storage.snapshot import SNAPSHOT_FORMAT, FusionSnapshot
from repere.archive.storage.summary import SUMMARY_FORMAT, ShowSummary, build_summary
from repere.core.corrections import Correction, CorrectionsFile
from repere.core.identity import Identity
from repere.core.result import Result
from repere.formats.debug_file import DEBUG_VIDEO_SUFFIX, remove_debug_video
from repere.formats.writer import render_result_files
from repere.pipeline.naming import build_result

type CorrectionsByVideo = Mapping[str, CorrectionsFile]  # by the video's content digest

_CORRECTIONS_SUFFIX = ".corrections.json"


class ResultStore:
    """The files of the output directory `path`.

    Beside the result files `URI.*`, the state directory `.repere` contains `URI.kept`, `URI.summary`,
    `DIGEST.corrections.json` and the analysis cache `cache/DIGEST/`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.state_directory = path / ".repere"
        self.cache_directory = self.state_directory / "cache"

    def exists(self) -> bool:
        """Return whether `path` is an output directory, that is, has a state directory."""
        return self.state_directory.is_dir()

    def has_result(self, uri: str) -> bool:
        """Return whether the result of `uri` exists. A user may delete it, and leave its snapshot."""
        return (self.path / f"{uri}.json").exists()

    def get_debug_video_path(self, uri: str) -> Path:
        """Return the path of the debug video of `uri`, which exists only on request."""
        return self.path / f"{uri}{DEBUG_VIDEO_SUFFIX}"

    def remove_orphaned_debug_videos(self) -> bool:
        """Delete the debug videos that have no snapshot, and return whether there were any."""
        removed_paths = [
            path
            for path in self.path.glob(f"*{DEBUG_VIDEO_SUFFIX}")
            if not self.has_snapshot(path.name.removesuffix(DEBUG_VIDEO_SUFFIX)) and remove_debug_video(path)
        ]
        return bool(removed_paths)

    def has_snapshot(self, uri: str) -> bool:
        """Return whether a snapshot of `uri` is stored."""
        return self._get_snapshot_path(uri).exists()

    def read_snapshot(self, uri: str) -> FusionSnapshot:
        """Return the snapshot of `uri`. Raises FileError if it is missing or damaged."""
        return SNAPSHOT_FORMAT.read(self._get_snapshot_path(uri))

    def iter_snapshots(
        self, corrections_by_video: CorrectionsByVideo
    ) -> Iterator[tuple[FusionSnapshot, Sequence[Correction]]]:
        """Yield each snapshot, in path order, with its video's corrections from `corrections_by_video`."""
        for snapshot in map(SNAPSHOT_FORMAT.read, sorted(self.state_directory.glob("*.kept"))):
            corrections_file = corrections_by_video.get(snapshot.video_digest)
            yield snapshot, corrections_file.corrections if corrections_file else ()

    def read_corrections(self) -> dict[str, CorrectionsFile]:
        """Return all stored corrections, by video digest."""
        paths = sorted(self.state_directory.glob(f"*{_CORRECTIONS_SUFFIX}"))
        return {file.video_digest: file for file in map(CorrectionsFile.read, paths)}

    def write_corrections(self, corrections_files: Iterable[CorrectionsFile]) -> None:
        """Store `corrections_files`, each replacing the stored corrections of its video."""
        write_files(
            {
                self.state_directory / f"{file.video_digest}{_CORRECTIONS_SUFFIX}": file.to_bytes()
                for file in corrections_files
            }
        )

    def list_summarised_reports(self) -> list[str]:
        """Return the uris that have both a summary and an HTML report, in path order."""
        uris = (path.stem for path in sorted(self.state_directory.glob("*.summary")))
        return [uri for uri in uris if (self.path / f"{uri}.html").exists()]

    def read_summary(self, uri: str) -> ShowSummary:
        """Return the summary of `uri`. Raises FileError if it is missing or damaged."""
        return SUMMARY_FORMAT.read(self._get_summary_path(uri))

    def write_show(
        self,
        snapshot: FusionSnapshot,
        corrections: Sequence[Correction],
        identities: Sequence[Identity],
        state_only: bool = False,
    ) -> Result:
        """Write `snapshot`, and the summary and result files of `identities`, and return the result.

        `identities` already include `corrections`, which the report embeds. With `state_only`, the result
        files are not written. The debug video of the previous result is deleted first, since it can show a
        name or a face that has been removed.
        """
        result = build_result(snapshot.analysis, identities, snapshot.fusion_name)
        summary = build_summary(result, identities, snapshot.model_ids)
        contents = {} if state_only else render_result_files(result, self.path, corrections)
        contents[self._get_snapshot_path(snapshot.uri)] = SNAPSHOT_FORMAT.to_bytes(snapshot)
        contents[self._get_summary_path(snapshot.uri)] = SUMMARY_FORMAT.to_bytes(summary)
        remove_debug_video(self.get_debug_video_path(snapshot.uri))
        write_files(contents)
        return result

    def is_outdated(self, snapshot: FusionSnapshot, identities: Sequence[Identity]) -> bool:
        """Return whether the show of `snapshot` has result files that do not reflect `identities`.

        The summary is compared because it is written last, so an interrupted write is detected and repeated.
        """
        if not self.has_result(snapshot.uri):
            return False
        result = build_result(snapshot.analysis, identities, snapshot.fusion_name)
        expected_summary = build_summary(result, identities, snapshot.model_ids)
        try:
            stored_summary = self.read_summary(snapshot.uri)
        except FileError:
            return True
        # Both are serialised again, so that an earlier format version alone is no difference.
        return SUMMARY_FORMAT.to_bytes(stored_summary) != SUMMARY_FORMAT.to_bytes(expected_summary)

    def _get_snapshot_path(self, uri: str) -> Path:
        return self.state_directory / f"{uri}.kept"

    def _get_summary_path(self, uri: str) -> Path:
        return self.state_directory / f"{uri}.summary"
