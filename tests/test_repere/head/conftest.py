"""Fixtures for the tests of face detection and tracking."""

import pytest
from demo_media import get_image_after


@pytest.fixture
def split_screen(demo_clip):
    """An RGB image, 768 pixels wide, with a different face in each half."""
    return get_image_after(demo_clip, 23)
