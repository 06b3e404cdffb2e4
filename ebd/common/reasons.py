"""The reason codes that mobile builds return, and the messages of `Decision.reason`.

TorchScript reads a constant only as a module attribute, so scripted code writes `reasons.TOO_SHORT`.
"""

REJECTION_SCORE = -100.0  # the score of a trial that cannot be scored

ACCEPTED = 0
WRONG_SPEAKER = 1
WRONG_PHRASE = 2
TOO_SHORT = 3
TOO_QUIET = 4
CLIPPED = 5
NO_SPEECH = 6
TOO_LONG = 7
UNUSABLE_INPUT = 8
INCONSISTENT_UTTERANCES = 9
ENROLLED = 10  # ONNX only: that graph both enrols and verifies, and must not return ACCEPTED for an enrolment

# The text before each colon is public: callers and scripts match on it.
REJECTION_MESSAGES = {
    WRONG_SPEAKER: "speaker: this is not the enrolled voice",
    WRONG_PHRASE: "phrase: this is not the enrolled phrase",
    TOO_SHORT: "too short: a part of the phrase is missing",
    TOO_QUIET: "too quiet: the speech is faint or drowned in noise; speak nearer to the microphone",
    CLIPPED: "clipped: the recording is overloaded",
    NO_SPEECH: "no speech: only silence or a steady sound",
    TOO_LONG: "too long: the limit is 30 s",
    UNUSABLE_INPUT: "unusable: the rate, the lengths or the enrolment is invalid for this build",
    INCONSISTENT_UTTERANCES: (
        "takes disagree: they are not one voice saying one phrase; record them again, somewhere quiet"
    ),
}
