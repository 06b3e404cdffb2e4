"""The options of the two systems: `system.KEY=value` on the command line."""

from typing import Annotated, Literal

from pydantic import Field

from avcore.options import Count, Positive, options

StateCount = Annotated[int, Field(ge=2, le=200)]


@options
class TwoChecks:
    """Options of the default system, which combines a speaker check and a phrase check.

    Args:
        video: The liveness policy for a test recording. `check` tests the video if there is one and accepts
            audio-only recordings, `require` rejects audio-only recordings, and `ignore` decodes no video.
    """

    video: Literal["check", "require", "ignore"] = "check"


@options
class Paper:
    """Options of the semi-continuous HMM system of Larcher, Bonastre and Mason.

    The paper gives no value for the last four options.

    Args:
        states: The number of HMM states of a new enrolment.
        adapted_weights: The number of mixture weights that each state adapts.
        gmm_share: The weight of the speaker GMM in the score; the HMM's is `1 - gmm_share`.
        video: Whether to learn synchronisation points from enrolment recordings that have video.
        relevance: The MAP relevance factor of the means.
        weight_relevance: The MAP relevance factor of the state weights.
        iterations: The number of Viterbi training iterations.
        tolerance: The allowed deviation from a synchronisation point, as a fraction of the speech span.
    """

    states: StateCount = 20
    adapted_weights: Count = 32
    gmm_share: Annotated[float, Field(ge=0, le=1)] = 0.3
    video: bool = True
    relevance: Positive = 4.0
    weight_relevance: Positive = 0.5
    iterations: Count = 3
    tolerance: Positive = 0.1
