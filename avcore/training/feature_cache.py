"""A disk cache of tensors computed from files, keyed by each file's content."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import batched
from pathlib import Path

from torch import Tensor

from avcore.errors import FileError
from avcore.io.hashing import compute_file_digest
from avcore.io.tensor_file import TensorFormat

NamedTensors = dict[str, Tensor]

_ENTRY_FORMAT = TensorFormat("cached-tensors", 1)
_FILES_PER_BATCH = 256  # An interrupted run recomputes at most this many files.


def load_or_compute_tensors(
    cache_directory: Path,
    paths: Sequence[Path],
    compute_batch: Callable[[list[Path]], Sequence[NamedTensors]],
) -> list[NamedTensors]:
    """Return the tensors of each of `paths`, calling `compute_batch` for absent or damaged cache entries.

    Entries are keyed by file content alone, so each computation needs its own `cache_directory`.
    """
    entry_paths = {path: cache_directory / f"{compute_file_digest(path)}.safetensors" for path in paths}
    tensors_by_path: dict[Path, NamedTensors] = {}
    for path, entry_path in entry_paths.items():
        with suppress(FileError):
            tensors_by_path[path] = _ENTRY_FORMAT.read(entry_path)[0]
    uncached_paths = [path for path in entry_paths if path not in tensors_by_path]
    for batch in batched(uncached_paths, _FILES_PER_BATCH, strict=False):
        for path, tensors in zip(batch, compute_batch(list(batch)), strict=True):
            _ENTRY_FORMAT.write(entry_paths[path], tensors)
            tensors_by_path[path] = tensors
    return [tensors_by_path[path] for path in paths]
