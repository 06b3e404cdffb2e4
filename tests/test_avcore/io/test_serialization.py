"""Record schemas: stored names are independent of Python names, and invalid files raise `FileError`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment

from avcore.errors import FileError
from avcore.io.serialization import RecordFormat, RecordSchema
from avcore.io.tensor_file import TensorFormat
from avcore.options import Positive, options


class Point(NamedTuple):
    x_pixels: float
    y_pixels: float = 0.0


@dataclass(frozen=True)
class Marker:
    position: Point
    variance: float = 1.0
    labels: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Embedding:
    mean: np.ndarray
    variance: float


@options
class Thresholds:
    max_distance: Positive = 0.6


CONTAINER = TensorFormat("test-record", 1)
POINT_SCHEMA = RecordSchema("Dot", Point, {"x": "x_pixels", "y": "y_pixels"})
MARKER_FIELDS = {"where": "position", "spread": "variance", "names": "labels"}
FORMAT = RecordFormat(
    CONTAINER,
    [
        POINT_SCHEMA,
        RecordSchema("Mark", Marker, MARKER_FIELDS),
        RecordSchema("Segment", Segment, {"start": "start", "end": "end"}),
        RecordSchema("Limits", Thresholds, {"distance": "max_distance"}),
        RecordSchema(
            "Vector",
            Embedding,
            {"values": "mean"},
            unstored=["variance"],
            encode=lambda embedding: {"values": np.append(embedding.mean, embedding.variance)},
            decode=lambda stored: Embedding(stored["values"][:-1], float(stored["values"][-1])),
        ),
    ],
)
MARKER = Marker(Point(1.0, 2.0), 0.5, ["a"])
ENCODED_POINT = ["Dot", ["tuple", "x", 1.0], ["tuple", "y", 2.0]]
ENCODED_MARKER = [
    "Mark",
    ["tuple", "where", ENCODED_POINT],
    ["tuple", "spread", 0.5],
    ["tuple", "names", ["list", "a"]],
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("records") / "record.safetensors"


def round_trip(path, record, record_format=FORMAT):
    record_format.write(path, record)
    return record_format.read(path)


def read_encoded(path, encoded_record):
    CONTAINER.write(path, {}, record=encoded_record)
    return FORMAT.read(path)


def test_file_holds_the_schema_names_and_no_python_names(path):
    FORMAT.write(path, MARKER)
    assert CONTAINER.read(path)[1]["record"] == ENCODED_MARKER


def test_renamed_classes_and_attributes_are_read_from_their_stored_names(path):
    marker = read_encoded(path, ENCODED_MARKER)
    assert marker == MARKER
    assert type(marker.position) is Point


def test_stored_keys_are_matched_by_name_and_not_by_position(path):
    assert read_encoded(path, ["Dot", ["tuple", "y", 2.0], ["tuple", "x", 1.0]]) == Point(1.0, 2.0)


def test_absent_keys_take_the_attribute_defaults(path):
    marker = read_encoded(path, ["Mark", ["tuple", "where", ["Dot", ["tuple", "x", 1.0]]]])
    assert marker == Marker(Point(1.0, 0.0), 1.0, [])


def test_unstored_attribute_is_omitted_and_takes_its_default(path):
    schema = RecordSchema("Dot", Point, {"x": "x_pixels"}, unstored=["y_pixels"])
    assert round_trip(path, Point(1.0, 2.0), RecordFormat(CONTAINER, [schema])) == Point(1.0, 0.0)


def test_encode_and_decode_convert_between_typed_fields_and_a_packed_column(path):
    embedding = round_trip(path, Embedding(np.array([1.0, 2.0]), 0.25))
    assert (embedding.mean.tolist(), embedding.variance) == ([1.0, 2.0], 0.25)
    tensors, header = CONTAINER.read(path)
    assert header["record"] == ["Vector", ["tuple", "values", ["array", "0"]]]
    assert tensors["0"].tolist() == [1.0, 2.0, 0.25]


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()


@given(
    st.recursive(
        SCALARS | st.builds(Point, st.floats(0, 1)) | st.just(Path("a/b")) | st.just(Thresholds()),
        lambda children: (
            st.lists(children)
            | st.lists(children).map(tuple)
            | st.dictionaries(SCALARS | st.tuples(st.text(), st.integers()), children)
        ),
        max_leaves=12,
    )
)
def test_nested_values_round_trip_with_their_types(path, record):
    assert repr(round_trip(path, record)) == repr(record)


def test_arrays_round_trip_with_their_dtype_and_shape(path):
    arrays = [np.arange(6, dtype=np.float16).reshape(2, 3).T, np.zeros((0, 4), np.int32), np.array([True])]
    for actual, expected in zip(round_trip(path, arrays), arrays, strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_numpy_scalars_are_read_as_python_scalars(path):
    assert repr(round_trip(path, [np.float32(0.5), np.int64(3), np.True_])) == "[0.5, 3, True]"


def test_timeline_round_trips_with_its_tracks_and_labels(path):
    timeline = Annotation()
    timeline[Segment(0, 1.5), 0], timeline[Segment(0, 1.5), "second"] = "Ann", "Bob"
    assert round_trip(path, timeline) == timeline


@pytest.mark.parametrize(
    "encoded_record",
    [
        pytest.param(["Unknown"], id="unknown tag"),
        pytest.param(["Point", ["tuple", "x", 1.0]], id="class name as tag"),
        pytest.param(["Dot", ["tuple", "x_pixels", 1.0]], id="attribute name as key"),
        pytest.param([*ENCODED_POINT, ["tuple", "z", 3.0]], id="unknown key"),
        pytest.param(["Dot", ["tuple", "y", 2.0]], id="absent required key"),
        pytest.param(["Dot", 1.0, 2.0], id="fields that are not pairs"),
        pytest.param(["Limits", ["tuple", "distance", -1]], id="value that fails validation"),
        pytest.param(["Vector"], id="key that decode needs"),
        pytest.param(["Vector", ["tuple", "values", ["list"]]], id="value that decode rejects"),
        pytest.param([], id="no tag"),
        pytest.param([["list"]], id="list as tag"),
        pytest.param(["array"], id="no tensor key"),
        pytest.param(["array", "7"], id="absent tensor"),
        pytest.param(["path", 3], id="path that is not a string"),
        pytest.param(["dict", ["tuple", ["list"], 1]], id="unhashable key"),
        pytest.param(["timeline", ["tuple", 1]], id="short timeline row"),
        pytest.param(["list", ["tuple", ["Unknown"]]], id="nested unknown tag"),
    ],
)
def test_malformed_record_raises_a_file_error(path, encoded_record):
    with pytest.raises(FileError, match=r"record\.safetensors: damaged: not a valid test-record record"):
        read_encoded(path, encoded_record)


def test_tensor_file_without_a_record_raises_a_file_error(path):
    CONTAINER.write(path, {"0": torch.zeros(1)})
    with pytest.raises(FileError, match="damaged"):
        FORMAT.read(path)


def test_earlier_version_is_read_and_later_version_is_rejected(path):
    version_2_format = RecordFormat(TensorFormat("test-record", 2), [POINT_SCHEMA])
    FORMAT.write(path, Point(1.0))
    assert version_2_format.read(path) == Point(1.0)
    version_2_format.write(path, Point(1.0))
    with pytest.raises(FileError, match="version 2 needs a newer"):
        FORMAT.read(path)


@pytest.mark.parametrize(
    ("cls", "fields", "unstored", "message"),
    [
        (Marker, {"where": "position", "names": "labels"}, [], "omits attributes: variance"),
        (Point, {"x": "x_pixels"}, [], "omits attributes: y_pixels"),
        (Marker, MARKER_FIELDS | {"size": "area"}, [], "unknown attributes: area"),
        (Marker, MARKER_FIELDS | {"again": "labels"}, [], "repeats attributes: labels"),
        (Marker, MARKER_FIELDS, ["labels"], "repeats attributes: labels"),
        (Embedding, {"values": "mean"}, ["variance"], "no default for unstored attributes: variance"),
        (Point, {"y": "y_pixels"}, ["x_pixels"], "no default for unstored attributes: x_pixels"),
        (Path, {}, [], "neither a dataclass nor a named tuple"),
    ],
)
def test_schema_that_differs_from_its_class_is_rejected_at_definition(cls, fields, unstored, message):
    with pytest.raises(TypeError, match=message):
        RecordSchema("Tag", cls, fields, unstored=unstored)


def test_reserved_tag_is_rejected():
    with pytest.raises(ValueError, match="'list' is reserved"):
        RecordSchema("list", Marker, MARKER_FIELDS)


@pytest.mark.parametrize(
    ("second_schema", "message"),
    [
        (RecordSchema("Dot", Marker, MARKER_FIELDS), "repeats tags: Dot"),
        (RecordSchema("Spot", Point, POINT_SCHEMA.fields), "repeats classes: Point"),
    ],
)
def test_format_with_a_repeated_tag_or_class_is_rejected(second_schema, message):
    with pytest.raises(ValueError, match=message):
        RecordFormat(CONTAINER, [POINT_SCHEMA, second_schema])


@pytest.mark.parametrize("record", [Point(1.0), Thresholds(), {1, 2}])
def test_value_without_a_schema_is_not_written(tmp_path, record):
    with pytest.raises(TypeError, match=f"no schema for {type(record).__name__}"):
        RecordFormat(CONTAINER).write(tmp_path / "a", [record])
    assert not list(tmp_path.iterdir())


def test_encode_must_return_exactly_the_stored_keys():
    schema = RecordSchema("Dot", Point, POINT_SCHEMA.fields, encode=lambda point: {"x": point.x_pixels})
    with pytest.raises(TypeError, match=r"returned keys \['x'\], expected \['x', 'y'\]"):
        RecordFormat(CONTAINER, [schema]).to_bytes(Point(1.0))
