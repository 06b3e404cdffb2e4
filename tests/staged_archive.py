"""Helpers that name staged shows into `root/out`, with the gallery `root/people.db`."""

import json

from staging import make_solo_analysis

import repere
from repere.archive.output_directory import OutputDirectory
from repere.core.corrections import Correction, CorrectionsFile
from repere.pipeline.naming import NamingResources

# Show 1 misspells the name of person "a", who has no caption in show 2.
MISSPELT_ANALYSES = [
    make_solo_analysis("1", "a", "Ann Lea"),
    make_solo_analysis("2", "a"),
    make_solo_analysis("3", "b", "Bob Ray"),
]


def name_and_learn(root, analyses=MISSPELT_ANALYSES):
    """Name `analyses` into `root/out`, learning into `root/people.db`, and return the results."""
    resources = NamingResources(repere.Gallery(root / "people.db", create=True), learn=True)
    return list(OutputDirectory(root / "out").name_shows(analyses, repere.Settings(), resources))


def make_corrections_file(result, *corrections):
    """Return a corrections file that applies `corrections` to the video of `result`."""
    digest = result.analysis.source.digest
    return CorrectionsFile(uri=result.uri, video_digest=digest, corrections=corrections)


def correct_misspelt_name(root):
    """Correct "Ann Lea" to "Ann Lee" in the first of MISSPELT_ANALYSES, and return the rewritten results."""
    result = repere.name(MISSPELT_ANALYSES[0])
    corrections_file = make_corrections_file(result, Correction.from_person(result.people[0], "Ann Lee"))
    return list(OutputDirectory(root / "out").apply_corrections([corrections_file], None))


def read_state(root):
    """Return the content of each file in `root/out`, and the members of the gallery.

    Temporary files and the lock are excluded, as are ELAN files, which contain a timestamp.
    """
    paths = [
        path
        for path in (root / "out").rglob("*")
        if path.is_file() and path.suffix not in (".part", ".eaf", "")
    ]
    members = repere.Gallery(root / "people.db").members()
    return {path: path.read_bytes() for path in paths} | {"gallery": members}


def read_statuses(root):
    """Return the status of each name in the JSON results in `root/out`, by uri."""
    return {
        path.stem: {
            person["name"]: person["status"]
            for person in json.loads(path.read_bytes())["people"]
            if person["name"]
        }
        for path in (root / "out").glob("*.json")
    }


def get_member_names(gallery_path):
    """Return the names in the gallery at `gallery_path`, sorted."""
    return [member.person.name for member in repere.Gallery(gallery_path).members()]


def get_names_by_uri(*analyses, **options):
    """Name `analyses` together, passing `options` to `name_together`, and return the names in each."""
    return {result.uri: result.names for result in repere.name_together(analyses, **options)}
