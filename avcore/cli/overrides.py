"""Composition of typed settings from conf/ and a user's `key=value` overrides, with Hydra."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import resources
from typing import Any

from hydra import compose, initialize_config_module
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from hydra.utils import get_object
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from avcore.errors import SettingError


def load_settings(config_name: str, overrides: Sequence[str]) -> Any:
    """Return the object that conf/`config_name`.yaml describes, with `overrides` applied."""
    with _translate_errors(overrides), initialize_config_module("avcore_conf", version_base="1.3"):
        config = compose(
            config_name, [to_hydra_override(override, is_literal=True) for override in overrides]
        )
    return instantiate_config(config, overrides)


def instantiate_config(config: DictConfig, overrides: Sequence[str]) -> Any:
    """Return the object that the composed `config` describes. `overrides` are quoted in a `SettingError`."""
    with _translate_errors(overrides):
        return _instantiate_node(OmegaConf.to_container(config, resolve=True, throw_on_missing=True))


def _instantiate_node(node: Any) -> Any:
    """Call each `_target_` in `node`, innermost first.

    Hydra's `instantiate` resolves values twice, and so treats `${...}` in a file name as an interpolation.
    """
    if isinstance(node, list):
        return [_instantiate_node(child) for child in node]
    if not isinstance(node, dict):
        return node
    fields = {key: _instantiate_node(child) for key, child in node.items() if key != "_target_"}
    return get_object(node["_target_"])(**fields) if "_target_" in node else fields


def list_group_options(group: str) -> list[str]:
    """Return the sorted option names of the config `group`, or an empty list if there is no such group."""
    directory = resources.files("avcore_conf") / group
    file_names = [file.name for file in directory.iterdir()] if directory.is_dir() else []
    return sorted(name.removesuffix(".yaml") for name in file_names if name.endswith(".yaml"))


def to_hydra_override(override: str, is_literal: bool = False) -> str:
    """Return a user's `key=value` `override` in Hydra's grammar.

    Defaults are defined in dataclasses and not in conf/, so each key that is not a config group gets the `++`
    prefix. With `is_literal`, the value is neither a sweep nor an interpolation.
    """
    key, _, value = override.lstrip("+").partition("=")
    if key.startswith(("hydra/", "~")):
        return override
    if key.startswith("hydra."):
        return f"{override.partition('=')[0]}={_quote_value(value, is_literal)}"
    if not (group_options := list_group_options(key)):
        return f"++{key}={_quote_value(value, is_literal)}"
    if not set(value.split(",")) <= set(group_options):
        raise SettingError(f"{override}: choose from {', '.join(group_options)}")
    return f"{key}={value}"


def _quote_value(value: str, is_literal: bool) -> str:
    """Return `value`, quoted if Hydra would reject or misinterpret it.

    Hydra's grammar rejects accents and `=`. It interprets commas, `$`, backslashes and parentheses, which is
    wrong if `is_literal` or if `value` names an existing file.
    """
    has_metacharacter = re.search(r"[,$\\()]", value)
    if not (has_metacharacter and os.path.lexists(value)):
        if value.startswith(("[", "{", "'", '"')):
            return value
        with suppress(HydraException):
            OverridesParser.create().parse_overrides([f"key={value}"])
            if not (has_metacharacter and is_literal):
                return value
    escaped_value = re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
    return QuotedString(escaped_value, Quote.single).with_quotes()


@contextmanager
def _translate_errors(overrides: Sequence[str]) -> Iterator[None]:
    """Convert pydantic, Hydra and OmegaConf errors to a one-line `SettingError`."""
    try:
        yield
    except ValidationError as error:
        details = error.errors()[0]
        cause = "no such setting" if details["type"] == "unexpected_keyword_argument" else details["msg"]
        key = ".".join(component for component in map(str, details["loc"]) if component.isidentifier())
        raise SettingError(f"{key}: {cause}") from error
    except (HydraException, OmegaConfBaseException, TypeError) as error:
        raise SettingError(f"{' '.join(overrides)}: {str(error).splitlines()[0]}") from error
