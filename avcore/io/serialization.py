"""Serialization of nested records as JSON and tensors, through explicit schemas.

A scalar is stored as its JSON value, and any other value as a JSON list that starts with a tag:

    ["array", KEY], ["bytes", KEY]           KEY names a tensor of the file
    ["path", TEXT]
    ["list", ITEM...], ["tuple", ITEM...]
    ["dict", PAIR...]                        each PAIR is ["tuple", KEY, VALUE]
    ["timeline", ROW...]                     each ROW is ["tuple", SEGMENT, TRACK, LABEL]
    [SCHEMA_TAG, PAIR...]                    each PAIR is ["tuple", STORED_KEY, VALUE]

Tags and stored keys come from `RecordSchema` literals, so renaming a class or an attribute does not change a
file. Reading instantiates only the classes of the format's schemas.
"""

import dataclasses
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, MISSING, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pyannote.core import Annotation

from avcore.errors import FileError
from avcore.io.atomic import write_files
from avcore.io.tensor_file import TensorFormat

_COLLECTION_TYPES_BY_TAG = {"list": list, "tuple": tuple, "dict": dict}
_RESERVED_TAGS = {"array", "bytes", "path", "timeline", *_COLLECTION_TYPES_BY_TAG}


@dataclass(frozen=True)
class RecordSchema:
    """The stored layout of a dataclass or a named tuple.

    `fields` and `unstored` must together name each constructor parameter of `cls` exactly once. Otherwise
    the definition raises `TypeError`, so a class cannot change without a decision about its files.

    Attributes:
        tag: The name under which instances are stored.
        cls: The class. Subclasses need schemas of their own.
        fields: The attribute for each stored key, in stored order. A key that a file lacks takes the
            attribute's default.
        unstored: The attributes that have no stored key. `decode` restores them, or they take their defaults.
        encode: Returns the value for each stored key of an instance, if they are not simply its attributes.
        decode: Returns an instance from the values that a file holds, by stored key.
    """

    tag: str
    cls: type
    fields: Mapping[str, str]
    _: KW_ONLY
    unstored: Collection[str] = ()
    encode: Callable[[Any], Mapping[str, Any]] | None = None
    decode: Callable[[dict[str, Any]], Any] | None = None

    def __post_init__(self) -> None:
        if self.tag in _RESERVED_TAGS:
            raise ValueError(f"schema tag {self.tag!r} is reserved")
        attributes, required_attributes = _get_constructor_attributes(self.cls)
        declared_attributes = [*self.fields.values(), *self.unstored]
        invalid_attributes_by_cause = {
            "omits": attributes.difference(declared_attributes),
            "names unknown": set(declared_attributes) - attributes,
            "repeats": _find_duplicates(declared_attributes),
            "has no `decode` and no default for unstored": (
                set() if self.decode else required_attributes.intersection(self.unstored)
            ),
        }
        for cause, invalid_attributes in invalid_attributes_by_cause.items():
            if invalid_attributes:
                raise TypeError(
                    f"schema {self.tag!r} of {self.cls.__name__} {cause} attributes: "
                    f"{', '.join(sorted(invalid_attributes))}"
                )

    def get_stored_values(self, instance: Any) -> list[tuple[str, Any]]:
        """Return the (stored key, value) pairs of `instance`, in the order of `fields`."""
        if self.encode is None:
            return [(key, getattr(instance, attribute)) for key, attribute in self.fields.items()]
        values = self.encode(instance)
        if values.keys() != self.fields.keys():
            raise TypeError(
                f"`encode` of schema {self.tag!r} returned keys {list(values)}, expected {list(self.fields)}"
            )
        return [(key, values[key]) for key in self.fields]

    def create_instance(self, stored_values: dict[str, Any]) -> Any:
        """Return the instance that `stored_values`, indexed by stored key, describe."""
        if self.decode is not None:
            return self.decode(stored_values)
        return self.cls(**{self.fields[key]: value for key, value in stored_values.items()})


class RecordFormat:
    """A file format for one nested value, stored in `container`, whose classes are those of `schemas`."""

    def __init__(self, container: TensorFormat, schemas: Sequence[RecordSchema] = ()) -> None:
        if duplicates := _find_duplicates(schema.tag for schema in schemas):
            raise ValueError(f"format {container.name} repeats tags: {', '.join(sorted(duplicates))}")
        if duplicate_classes := _find_duplicates(schema.cls for schema in schemas):
            class_names = sorted(cls.__name__ for cls in duplicate_classes)
            raise ValueError(f"format {container.name} repeats classes: {', '.join(class_names)}")
        self.container = container
        self._schemas_by_tag = {schema.tag: schema for schema in schemas}
        self._schemas_by_class = {schema.cls: schema for schema in schemas}

    def write(self, path: Path, record: Any) -> None:
        """Atomically write `record` to `path`."""
        write_files({path: self.to_bytes(record)})

    def to_bytes(self, record: Any) -> bytes:
        """Return the content of a file that holds `record`. A class without a schema raises `TypeError`."""
        tensors: dict[str, torch.Tensor] = {}
        encoded_record = self._encode(record, tensors)
        return self.container.to_bytes(tensors, record=encoded_record)

    def read(self, path: Path) -> Any:
        """Return the record in `path`. An unknown tag or key, or a malformed value, raises `FileError`."""
        tensors, header = self.container.read(path)
        try:
            return self._decode(header["record"], tensors)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            raise FileError(path, f"damaged: not a valid {self.container.name} record") from error

    def _encode(self, value: Any, tensors: dict[str, torch.Tensor]) -> Any:
        """Return the JSON form of `value`, and add its arrays to `tensors`."""
        items: Iterable[Any]
        if schema := self._schemas_by_class.get(type(value)):
            tag, items = schema.tag, schema.get_stored_values(value)
        elif isinstance(value, np.ndarray | bytes):
            array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value
            tensor_key = str(len(tensors))
            tensors[tensor_key] = torch.from_numpy(array.copy())
            return ["bytes" if isinstance(value, bytes) else "array", tensor_key]
        elif isinstance(value, Path):
            return ["path", str(value)]
        elif isinstance(value, Annotation):
            tag, items = "timeline", value.itertracks(yield_label=True)
        elif isinstance(value, Mapping):
            tag, items = "dict", value.items()
        elif isinstance(value, list | tuple) and not _is_named_tuple(type(value)):
            tag, items = "list" if isinstance(value, list) else "tuple", value
        elif isinstance(value, np.generic):
            return value.item()
        elif value is None or isinstance(value, str | int | float):
            return value
        else:
            raise TypeError(f"format {self.container.name} has no schema for {type(value).__name__}")
        return [tag, *(self._encode(item, tensors) for item in items)]

    def _decode(self, encoded: Any, tensors: Mapping[str, torch.Tensor]) -> Any:
        """Return the value whose JSON form is `encoded` and whose arrays are in `tensors`."""
        if not isinstance(encoded, list):
            return encoded
        tag, items = encoded[0], [self._decode(item, tensors) for item in encoded[1:]]
        if tag in ("array", "bytes"):
            array = tensors[items[0]].numpy()
            return array.tobytes() if tag == "bytes" else array
        if tag == "path":
            return Path(items[0])
        if tag == "timeline":
            return Annotation.from_records(iter(items))
        if tag in _COLLECTION_TYPES_BY_TAG:
            return _COLLECTION_TYPES_BY_TAG[tag](items)
        return self._schemas_by_tag[tag].create_instance(dict(items))


def _is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def _get_constructor_attributes(cls: Any) -> tuple[set[str], set[str]]:
    """Return the attributes that the constructor of `cls` takes, and the subset that has no default."""
    if _is_named_tuple(cls):
        return set(cls._fields), set(cls._fields).difference(cls._field_defaults)
    if not dataclasses.is_dataclass(cls):
        raise TypeError(f"{cls.__name__} is neither a dataclass nor a named tuple")
    init_fields = [field for field in dataclasses.fields(cls) if field.init]
    return {field.name for field in init_fields}, {
        field.name for field in init_fields if field.default is MISSING and field.default_factory is MISSING
    }


def _find_duplicates[T](values: Iterable[T]) -> set[T]:
    return {value for value, count in Counter(values).items() if count > 1}
