"""Lazy package attributes, so that `--help` does not import PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def make_lazy_getattr(
    package: str, attributes_by_module: Mapping[str, Sequence[str]]
) -> Callable[[str], Any]:
    """Return a module-level `__getattr__` for `package` that imports each attribute on first use.

    `attributes_by_module` maps a module name to the attributes that it defines.
    """

    def get_attribute(name: str) -> Any:
        for module_name, attribute_names in attributes_by_module.items():
            if name in attribute_names:
                return getattr(import_module(module_name), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return get_attribute
