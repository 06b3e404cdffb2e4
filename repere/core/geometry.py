"""Axis-aligned bounding boxes."""

from collections.abc import Iterable
from typing import NamedTuple, Self


class Box(NamedTuple):
    """A bounding box, with the origin at the top left corner of the frame.

    In results the coordinates are fractions of the frame's width and height. Detectors use pixels.
    """

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def enclose(cls, boxes: Iterable[Box]) -> Self:
        """Return the smallest box that contains all of `boxes`, which must not be empty."""
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        """The distance from `left` to `right`."""
        return self.right - self.left

    @property
    def height(self) -> float:
        """The distance from `top` to `bottom`."""
        return self.bottom - self.top

    @property
    def area(self) -> float:
        """The product of `width` and `height`."""
        return self.width * self.height

    @property
    def center_x(self) -> float:
        """The midpoint of `left` and `right`."""
        return (self.left + self.right) / 2

    @property
    def center_y(self) -> float:
        """The midpoint of `top` and `bottom`."""
        return (self.top + self.bottom) / 2

    def scale(self, x_factor: float, y_factor: float) -> Box:
        """Return the box with its coordinates multiplied by `x_factor` and `y_factor`."""
        return Box(self.left * x_factor, self.top * y_factor, self.right * x_factor, self.bottom * y_factor)

    def translate(self, x_offset: float, y_offset: float) -> Box:
        """Return the box moved right by `x_offset` and down by `y_offset`."""
        return Box(self.left + x_offset, self.top + y_offset, self.right + x_offset, self.bottom + y_offset)

    def expand(self, x_margin: float, y_margin: float) -> Box:
        """Return the box with `x_margin` added to the left and right, and `y_margin` above and below."""
        return Box(self.left - x_margin, self.top - y_margin, self.right + x_margin, self.bottom + y_margin)

    def get_overlap_width(self, other: Box) -> float:
        """Return the horizontal overlap with `other`. A negative value is the gap between the boxes."""
        return min(self.right, other.right) - max(self.left, other.left)

    def get_overlap_height(self, other: Box) -> float:
        """Return the vertical overlap with `other`. A negative value is the gap between the boxes."""
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def get_overlap_area(self, other: Box) -> float:
        """Return the area of the intersection with `other`, or 0 if the boxes are disjoint."""
        return max(self.get_overlap_width(other), 0) * max(self.get_overlap_height(other), 0)

    def iou(self, other: Box) -> float:
        """Return the intersection over union with `other`, from 0 to 1."""
        overlap_area = self.get_overlap_area(other)
        return overlap_area / (self.area + other.area - overlap_area) if overlap_area else 0.0

    def to_slices(self) -> tuple[slice, slice]:
        """Return the row and column slices of an image that the box, in pixels, covers."""
        left, top, right, bottom = (max(0, round(coordinate)) for coordinate in self)
        return slice(top, bottom), slice(left, right)


FULL_FRAME = Box(0.0, 0.0, 1.0, 1.0)
