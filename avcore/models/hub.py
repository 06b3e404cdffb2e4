"""The loader of pretrained models: local copies first, then pinned and verified downloads."""

import hashlib
import io
import os
import tempfile
import time
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

import platformdirs

from avcore.cli.console import show_progress_bars
from avcore.errors import FileError, ModelError
from avcore.io.atomic import write_files

MODEL_DIRECTORY_VARIABLE = "REPERE_EBD_MODEL_DIR"
OFFLINE_VARIABLE = "REPERE_EBD_OFFLINE"

HUB_REVISIONS = {
    "dslim/bert-base-NER": "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
    "google-bert/bert-base-cased": "cd5ef92a9fb2f889e972770a36d4ed042daf221e",
    "google-bert/bert-base-multilingual-cased": "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
    "onnx-community/pyannote-segmentation-3.0": "733a93b6473d019a773298e08cefa686894b1854",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "speechbrain/spkrec-ecapa-voxceleb": "0f99f2d0ebe89ac095bcc5903c4dd8f72b367286",
}
"""The commit of each Hugging Face model that a default setting names."""

_RETRY_DELAYS_SECONDS = (0.5, 2.0)
_TIMEOUT_SECONDS = (10, 60)  # to connect, and between two received blocks
_MAX_SOCKET_TIMEOUT_SECONDS = 2_000_000
_TRANSIENT_HTTP_STATUSES = (408, 429)  # and every status from 500


class DownloadError(ModelError):
    """A model is not on this machine, and cannot be downloaded."""

    cause = ""


class _NotFoundError(DownloadError):
    """A download failed with HTTP status 404."""


@dataclass(frozen=True)
class ModelFile:
    """A weights file that its publisher serves at a fixed URL."""

    file_name: str
    url: str
    checksum: str
    """`ALGORITHM:HEX_DIGEST` of the file, such as `sha256:281c...`."""
    is_zipped: bool = False
    """Whether `url` serves a ZIP archive with `file_name` as a member."""

    def matches(self, content: bytes) -> bool:
        """Return whether `content` has this file's checksum."""
        algorithm, _, expected = self.checksum.partition(":")
        return hashlib.new(algorithm, content).hexdigest() == expected


def is_offline() -> bool:
    """Return whether the environment forbids downloads."""
    return os.environ.get(OFFLINE_VARIABLE, "").strip().lower() not in ("", "0", "false", "no", "off")


def get_cache_directory() -> Path:
    """Return the directory that `fetch_model_file` downloads to."""
    return platformdirs.user_cache_path("repere-ebd") / "weights"


def get_installed_file(distribution: str, member: str) -> Path:
    """Return the path of the data file `member` of the installed `distribution`, without importing it."""
    try:
        return Path(str(metadata.distribution(distribution).locate_file(member)))
    except metadata.PackageNotFoundError as error:
        raise ModelError(f"{distribution} is not installed: run `pip install {distribution}`") from error


def import_optional(module: str) -> ModuleType:
    """Import `module` from a library that only some settings need; raise ModelError if it is missing."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        library = (error.name or module).partition(".")[0]
        raise ModelError(f"{library} is not installed: run `pip install {library}`") from error


def find_model_file(
    model_file: ModelFile, library_directory: Path | None = None, *, verify: bool = True
) -> Path | None:
    """Return a local copy of `model_file`, or None. Never uses the network.

    The search order is the model directory, `library_directory` (where the model's own library stores it),
    and the download cache. A file with the wrong checksum is an error in the model directory, and is skipped
    elsewhere. With `verify=False` the first two may hold other weights under the same name; the caller must
    then load them with `load_state_dict`, which does not unpickle them.
    """
    model_directory, cache_directory = _get_model_directory(), get_cache_directory()
    for directory in (model_directory, library_directory, cache_directory):
        if directory is None or not (path := directory / model_file.file_name).is_file():
            continue
        try:
            if (not verify and directory is not cache_directory) or model_file.matches(path.read_bytes()):
                return path
        except OSError as error:
            raise FileError(path, error) from error
        if directory is model_directory:
            raise ModelError(f"{path}: wrong checksum, expected {model_file.checksum}; see {model_file.url}")
    return None


def fetch_model_file(
    model_file: ModelFile, library_directory: Path | None = None, *, verify: bool = True
) -> Path:
    """Return the copy of `model_file` that `find_model_file` finds, or download and verify it.

    Raises ModelError, with the cause, if downloads are forbidden or fail.
    """
    if path := find_model_file(model_file, library_directory, verify=verify):
        return path
    content = _download_with_retries(
        lambda progress_class: _download_file(model_file, progress_class),
        description=f"{model_file.file_name} from {urlsplit(model_file.url).hostname}",
        manual_step=f"{'unzip' if model_file.is_zipped else 'save'} {model_file.url} "
        f"into ${MODEL_DIRECTORY_VARIABLE}",
    )
    path = get_cache_directory() / model_file.file_name
    write_files({path: content})
    return path


def fetch_hub_model(
    model: str, file_names: Sequence[str | tuple[str, ...]], optional_file_names: Sequence[str] = ()
) -> Path:
    """Return a directory that holds `file_names` of `model`, a Hugging Face name or a local directory.

    A tuple in `file_names` lists alternatives, of which one is required. Those of `optional_file_names` that
    the model has are downloaded too, unless every required file is cached.

    The model directory's `OWNER/NAME` and `NAME` are searched first, then Hugging Face's cache. All files
    come from one commit: that of `HUB_REVISIONS`, or else the one that `main` named at the first download.
    """
    requirements = [(entry,) if isinstance(entry, str) else entry for entry in file_names]

    def find_missing(directory: Path) -> list[tuple[str, ...]]:
        return [names for names in requirements if not any((directory / name).is_file() for name in names)]

    local_directories = [Path(model)]
    if model_directory := _get_model_directory():
        local_directories += [model_directory / model, model_directory / Path(model).name]
    for directory in filter(Path.is_dir, local_directories):
        if missing := find_missing(directory):
            raise ModelError(f"{directory}: missing {'; '.join(map(' or '.join, missing))} of {model}")
        return directory

    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError
    from huggingface_hub.utils import validate_repo_id

    try:
        validate_repo_id(model)
    except HFValidationError as error:
        raise ModelError(f"{model}: no such directory, and not a Hugging Face model name") from error

    # A larger timeout, which the environment can set, overflows when the socket has to wait.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_SOCKET_TIMEOUT_SECONDS)

    def fetch_file(file_name: str, revision: str | None) -> Path:
        if isinstance(cached := try_to_load_from_cache(model, file_name, revision=revision), str):
            return Path(cached)
        return _download_with_retries(
            lambda progress_class: Path(
                hf_hub_download(model, file_name, revision=revision, tqdm_class=progress_class)
            ),
            description=f"{file_name} of {model} from huggingface.co",
            manual_step=f"copy the model's files into ${MODEL_DIRECTORY_VARIABLE}/{model}",
        )

    def fetch_first_existing(names: Sequence[str], revision: str | None) -> Path:
        """Fetch the first of `names` that the model has, and return its snapshot directory."""
        for name in names:
            try:
                return fetch_file(name, revision).parents[name.count("/")]  # named after its commit
            except _NotFoundError:
                if len(names) == 1:
                    raise
        raise ModelError(f"{model}: has none of {', '.join(names)}")

    snapshot_directory = fetch_first_existing(requirements[0], HUB_REVISIONS.get(model))
    missing = find_missing(snapshot_directory)
    # Before the required files, so that an interrupted download does not look complete.
    for name in optional_file_names if missing and not is_offline() else ():
        with suppress(_NotFoundError):
            fetch_file(name, snapshot_directory.name)
    for names in missing:
        fetch_first_existing(names, snapshot_directory.name)
    return snapshot_directory


def _get_model_directory() -> Path | None:
    value = os.environ.get(MODEL_DIRECTORY_VARIABLE)
    return Path(value).expanduser() if value else None


def _download_file(model_file: ModelFile, progress_class: type) -> bytes:
    import pooch

    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "download"
        downloader = pooch.HTTPDownloader(progressbar=progress_class(total=1), timeout=_TIMEOUT_SECONDS)
        downloader(model_file.url, str(path), None)
        if model_file.is_zipped:
            with zipfile.ZipFile(path) as archive:
                content = archive.read(model_file.file_name)
        else:
            content = path.read_bytes()
    if not model_file.matches(content):
        raise ValueError(f"wrong checksum, expected {model_file.checksum}")
    return content


def _download_with_retries[T](download: Callable[[type], T], description: str, manual_step: str) -> T:
    """Call `download` with a tqdm class that draws the progress bar; retry after transient errors."""
    from tqdm import tqdm

    def build_error(cause: str) -> DownloadError:
        error_class = _NotFoundError if cause.startswith("HTTP 404") else DownloadError
        error = error_class(
            f"cannot fetch {description} ({cause}): run `repere download` with the same settings and a "
            f"network, or {manual_step}"
        )
        error.cause = cause
        return error

    if is_offline():
        raise build_error(f"it is not on this machine, and {OFFLINE_VARIABLE} is set")

    with show_progress_bars("downloading") as progress:

        class ProgressBar(tqdm):
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(*args, **kwargs | {"disable": False, "file": io.StringIO()})

            def display(self, *args: Any, **kwargs: Any) -> None:
                progress(description, self.n, self.total or self.n)

        delays_seconds = list(_RETRY_DELAYS_SECONDS)
        while True:
            try:
                return download(ProgressBar)
            except Exception as error:  # The clients pass on their transports' errors, which share no base.
                cause, is_transient = _diagnose_failure(error)
                if not (is_transient and delays_seconds):
                    raise build_error(cause) from error
                time.sleep(delays_seconds.pop(0))


def _diagnose_failure(error: BaseException) -> tuple[str, bool]:
    """Return the root cause of the failed download `error` as one line, and whether a retry can help."""
    while True:
        if status := getattr(getattr(error, "response", None), "status_code", None):
            hint = ": check the name, and your access to it" if status in (401, 403, 404) else ""
            return f"HTTP {status}{hint}", status >= 500 or status in _TRANSIENT_HTTP_STATUSES
        if type(error).__name__ == "OfflineModeIsEnabled":
            return "HF_HUB_OFFLINE is set", False
        if (inner := error.__cause__ or error.__context__) is None:
            break
        error = inner
    if isinstance(error, OSError) and error.strerror:
        location = f"{error.filename}: " if error.filename else ""
        return f"{location}{error.strerror.lower()}", error.filename is None
    return str(error).partition("\n")[0] or type(error).__name__, True
