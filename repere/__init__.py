"""Who speaks and who is seen in TV video, named from its captions.

>>> result = repere.identify("news.mp4")
>>> [(person.label, person.speaking_time) for person in result.people]
>>> repere.save(result, "results")
"""

from typing import TYPE_CHECKING

from avcore.lazy import make_lazy_getattr

if TYPE_CHECKING:
    from avcore.errors import FileError, ModelError, UserError
    from repere.core.result import Person, Result
    from repere.formats.timelines import read_timelines
    from repere.formats.writer import save
    from repere.fusion.cooccurrence import Cooccurrence
    from repere.fusion.supervised.model import Supervised
    from repere.gallery.store import Gallery
    from repere.head.options import HeadOptions
    from repere.pipeline.enrolment import enrol
    from repere.pipeline.identification import identify, identify_together
    from repere.pipeline.naming import name, name_together
    from repere.settings import Settings, configure
    from repere.speaker.options import SpeakerOptions
    from repere.written.name_extraction import find_names
    from repere.written.options import WrittenOptions

__getattr__ = make_lazy_getattr(
    __name__,
    {
        "avcore.errors": ("FileError", "ModelError", "UserError"),
        "repere.core.result": ("Person", "Result"),
        "repere.formats.timelines": ("read_timelines",),
        "repere.formats.writer": ("save",),
        "repere.fusion.cooccurrence": ("Cooccurrence",),
        "repere.fusion.supervised.model": ("Supervised",),
        "repere.gallery.store": ("Gallery",),
        "repere.head.options": ("HeadOptions",),
        "repere.pipeline.enrolment": ("enrol",),
        "repere.pipeline.identification": ("identify", "identify_together"),
        "repere.pipeline.naming": ("name", "name_together"),
        "repere.settings": ("Settings", "configure"),
        "repere.speaker.options": ("SpeakerOptions",),
        "repere.written.name_extraction": ("find_names",),
        "repere.written.options": ("WrittenOptions",),
    },
)

__all__ = [
    "Cooccurrence",
    "FileError",
    "Gallery",
    "HeadOptions",
    "ModelError",
    "Person",
    "Result",
    "Settings",
    "SpeakerOptions",
    "Supervised",
    "UserError",
    "WrittenOptions",
    "configure",
    "enrol",
    "find_names",
    "identify",
    "identify_together",
    "name",
    "name_together",
    "read_timelines",
    "save",
]


def __dir__() -> list[str]:
    return __all__
