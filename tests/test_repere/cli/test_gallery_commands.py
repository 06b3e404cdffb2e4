"""`repere gallery` on staged shows."""

from itertools import pairwise

from staged_archive import name_and_learn

import repere


def test_name_is_never_interpreted_as_a_path_or_as_sql(tmp_path, run_cli):
    name_and_learn(tmp_path / "root")
    gallery_path, original_paths = tmp_path / "root/people.db", set(tmp_path.rglob("*"))
    for old_name, new_name in pairwise(["Bob Ray", "../x", "a'); DROP TABLE people; --"]):
        assert run_cli("gallery", "rename", gallery_path, old_name, new_name)[0] == 0
        assert new_name in repere.Gallery(gallery_path).get_names()
    assert set(tmp_path.rglob("*")) == original_paths
