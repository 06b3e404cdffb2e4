"""The experiments that train on a manifest report a missing manifest by its path."""

import pytest

from avcore.errors import FileError


@pytest.mark.parametrize("name", ["faces", "voices", "repere_ldml", "repere_ubm"])
def test_a_missing_manifest_is_reported_by_its_path(run_in_process, tmp_path, name):
    with pytest.raises(FileError, match=r"absent\.csv"):
        run_in_process(name, f"manifest={tmp_path / 'absent.csv'}")
