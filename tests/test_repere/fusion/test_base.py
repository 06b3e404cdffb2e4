"""Tests of the fusion protocol."""

import pytest
from staging import make_solo_analysis

import repere
from repere.core.identity import Identity, get_turns
from repere.fusion.base import get_fusion_name, shares_across_shows
from repere.fusion.log_linear.model import LogLinearFusion


class TunedFusion(LogLinearFusion):
    pass


@pytest.mark.parametrize(
    ("fusion", "expected_name", "is_sharing_expected"),
    [
        (LogLinearFusion(), "decision", True),
        (repere.Cooccurrence(), "cooccurrence", False),
        (repere.Supervised(), "supervised", False),
        (TunedFusion(), "tunedfusion", True),
    ],
)
def test_a_subclass_inherits_cross_show_enrolment_but_not_the_name(
    fusion, expected_name, is_sharing_expected
):
    assert get_fusion_name(fusion) == expected_name
    assert shares_across_shows(fusion) == is_sharing_expected


def test_a_plain_function_is_a_fusion():
    def name_every_turn(analysis, context):
        return [Identity("Ann Lee", get_turns(analysis))]

    result = repere.name(make_solo_analysis("show", "a"), repere.Settings(fusion=name_every_turn))
    assert (result.names, result.fusion) == (["Ann Lee"], "function")
