"""The choice of the default voice model: CAM++ if it can be had, and otherwise the built-in GE2E."""

import logging
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from avcore.errors import FileError
from avcore.io.atomic import write_files
from avcore.models.hub import (
    MODEL_DIRECTORY_VARIABLE,
    OFFLINE_VARIABLE,
    DownloadError,
    ModelFile,
    fetch_model_file,
    find_model_file,
    get_cache_directory,
    is_offline,
)

logger = logging.getLogger(__name__)

CAMPPLUS_FILE = ModelFile(
    "campplus_cn_en_common.pt",
    "https://modelscope.cn/models/iic/speech_campplus_sv_zh_en_16k-common_advanced/resolve/v1.0.0/"
    "campplus_cn_en_common.pt",
    "sha256:92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199",
)


def select_default_voice_model() -> str:
    """Return "campplus" if its weights are on this machine or can be downloaded, and otherwise "ge2e".

    The fallback is logged once in a process. A failed download is not repeated, by any process, until
    `allow_campplus_download` is called.
    """
    return _select_model(_get_failure_marker(), os.environ.get(MODEL_DIRECTORY_VARIABLE), is_offline())


def allow_campplus_download() -> None:
    """Forget an earlier failure to download CAM++."""
    with suppress(OSError):
        _get_failure_marker().unlink()
    _select_model.cache_clear()


def _get_failure_marker() -> Path:
    return get_cache_directory() / f"{CAMPPLUS_FILE.file_name}.failed"


@cache
def _select_model(failure_marker: Path, model_directory: str | None, offline: bool) -> str:
    """`model_directory` is a parameter only to be in the cache key."""
    if find_model_file(CAMPPLUS_FILE):
        return "campplus"
    cause = f"{OFFLINE_VARIABLE} is set" if offline else "its download failed"
    if not offline and not failure_marker.exists():
        try:
            fetch_model_file(CAMPPLUS_FILE)
        except (DownloadError, FileError) as error:
            cause = f"its download failed: {error.cause}"
            with suppress(FileError):
                write_files({failure_marker: b""})
        else:
            return "campplus"
    logger.warning(
        "using the built-in GE2E voice model, since CAM++ is not on this machine (%s). To get CAM++, "
        "run `repere download` with a network, or save %s into $%s",
        cause,
        CAMPPLUS_FILE.url,
        MODEL_DIRECTORY_VARIABLE,
    )
    return "ge2e"
