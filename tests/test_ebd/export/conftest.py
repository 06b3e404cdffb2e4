"""Fixtures for the tests of mobile builds."""

from functools import cache

import pytest


@pytest.fixture(scope="session")
def export_build(run_ebd, tmp_path_factory):
    """A function that exports a system once in each format, and returns the build's path."""

    @cache
    def export(system_name, suffix):
        path = tmp_path_factory.mktemp("export") / f"{system_name}{suffix}"
        assert run_ebd("export", "--out", path, f"system={system_name}") == 0
        return path

    return export
