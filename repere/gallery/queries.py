"""SQL statements that several gallery operations share. Each runs in its caller's transaction."""

from collections import Counter, defaultdict
from collections.abc import Sized
from math import inf
from sqlite3 import Connection

from repere.core.identity import GalleryPerson
from repere.core.names import get_name_key, to_display_name

# The support that each source recording adds to a name, by the origin of its samples.
_SUPPORT_BY_ORIGIN = {"enrolled": inf, "confirmed": inf, "read": 1.0, "heard": 0.4}
_HOMONYM_SUPPORT_PENALTY = 0.2  # subtracted if another person has the same name


def is_user_supplied(origin: str) -> bool:
    """Return whether samples of `origin` were enrolled or confirmed by a user, not learnt automatically."""
    return _SUPPORT_BY_ORIGIN[origin] == inf


def format_placeholders(parameters: Sized) -> str:
    """Return one SQL placeholder for each of `parameters`, for an `IN (...)` clause."""
    return ", ".join("?" * len(parameters))


def insert_person(connection: Connection, name: str | None) -> int:
    """Insert a person called `name`, or a hidden person if there is no `name`, and return the new id."""
    row = (to_display_name(name), get_name_key(name), 0) if name else ("", "", 1)
    cursor = connection.execute("INSERT INTO people (name, key, hidden) VALUES (?, ?, ?) RETURNING id", row)
    return cursor.fetchone()[0]


def set_person_name(connection: Connection, person_id: int, name: str) -> None:
    """Set the displayed spelling of `person_id` to `name`, which must have that person's name key."""
    connection.execute("UPDATE people SET name = ? WHERE id = ?", (to_display_name(name), person_id))


def merge_people(connection: Connection, removed_id: int, target_id: int) -> None:
    """Move the samples of the person `removed_id` to the person `target_id`, and delete the former."""
    connection.execute("UPDATE samples SET person = ? WHERE person = ?", (target_id, removed_id))
    connection.execute("DELETE FROM people WHERE id = ?", (removed_id,))


def select_people(connection: Connection, excluded_origin: str | None = None) -> dict[int, GalleryPerson]:
    """Return the people who have samples, by id. Samples of `excluded_origin` are ignored."""
    rows, support = {}, defaultdict[int, float](float)
    for person_id, name, name_key, is_hidden, origin, source_count in connection.execute(
        """SELECT id, name, key, hidden, origin, count(DISTINCT source)
        FROM people JOIN samples ON id = person WHERE origin IS NOT ? GROUP BY id, origin""",
        (excluded_origin,),
    ):
        rows[person_id] = name, name_key, bool(is_hidden)
        support[person_id] += _SUPPORT_BY_ORIGIN[origin] * source_count
    person_counts = Counter(name_key for _, name_key, _ in rows.values())
    people = {}
    for person_id, (name, name_key, is_hidden) in rows.items():
        penalty = _HOMONYM_SUPPORT_PENALTY if person_counts[name_key] > 1 else 0.0
        people[person_id] = GalleryPerson(name, person_id, round(support[person_id] - penalty, 2), is_hidden)
    return people
