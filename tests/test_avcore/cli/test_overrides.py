"""Translation of `key=value` overrides to Hydra's grammar."""

from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from avcore.cli.overrides import load_settings, to_hydra_override


@given(
    st.lists(st.sampled_from([*"aé山 ,=:'\"\\()[]{}$*?#", "${", "${oc.env:HOME}"]), max_size=6).map("".join)
)
@example(", a=${b}")
def test_path_in_an_override_is_preserved_verbatim(stem):
    path = f"/data/{stem}.bin"
    assert load_settings("ebd", [f"weights={path}"]).weights == Path(path)


def test_commas_separate_sweep_values_except_in_an_existing_file_name(tmp_path):
    (path := tmp_path / "a,b.csv").touch()
    assert to_hydra_override("seed=1,2") == "++seed=1,2"
    assert to_hydra_override(f"manifest={path}") == f"++manifest='{path}'"
