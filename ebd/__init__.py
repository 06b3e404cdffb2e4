"""Verify a speaker from a short pass-phrase.

>>> ebd.enrol(["take1.wav", "take2.wav"]).save("alice.ebd")
>>> ebd.verify("alice.ebd", "attempt.wav").accepted
"""

from typing import TYPE_CHECKING

from avcore.lazy import make_lazy_getattr

if TYPE_CHECKING:
    from avcore.errors import FileError, ModelError, UserError
    from ebd.common.options import Paper, TwoChecks
    from ebd.enrolment import Enrolment, load
    from ebd.settings import Settings
    from ebd.verifier import Decision, Verifier, enrol, verify

__getattr__ = make_lazy_getattr(
    __name__,
    {
        "avcore.errors": ("FileError", "ModelError", "UserError"),
        "ebd.enrolment": ("Enrolment", "load"),
        "ebd.settings": ("Settings",),
        "ebd.common.options": ("Paper", "TwoChecks"),
        "ebd.verifier": ("Decision", "Verifier", "enrol", "verify"),
    },
)

__all__ = [
    "Decision",
    "Enrolment",
    "FileError",
    "ModelError",
    "Paper",
    "Settings",
    "TwoChecks",
    "UserError",
    "Verifier",
    "enrol",
    "load",
    "verify",
]


def __dir__() -> list[str]:
    return __all__
