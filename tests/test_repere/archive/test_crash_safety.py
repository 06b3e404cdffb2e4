"""Output directories and galleries under SIGKILL, a full disk and concurrent writers."""

import itertools
import os
import resource
import shutil
import signal
import sys
from functools import partial

import pytest
from staged_archive import correct_misspelt_name, name_and_learn, read_state
from staging import make_solo_analysis

import repere
from repere.core.identity import get_turns
from repere.gallery.store import GalleryEntry

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork")

WRITE_FUNCTION_NAMES = ("execute", "executemany", "fsync", "replace")


def learn_changed_caption(root):
    name_and_learn(root, [make_solo_analysis("1", "a", "Ann Lee")])


def enrol_new_person(root):
    entries = [
        GalleryEntry("Eva Day", "speaker", "ge2e", "digest", "eva.wav", turn.to_sample())
        for turn in get_turns(make_solo_analysis("4", "c")) * 3
    ]
    repere.Gallery(root / "people.db").add_entries(entries)


def start_child(*functions):
    """Call `functions` in a forked child and return its pid. It exits with 2 on FileError, 1 on any other."""
    if not (pid := os.fork()):
        exit_status = 1
        try:
            for function in functions:
                function()
            exit_status = 0
        except repere.FileError:
            exit_status = 2
        finally:
            os._exit(exit_status)
    return pid


def wait_for_exit_status(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def inject_sigkill(step):
    """Kill this process at its write call with the index `2 * step`."""
    write_counter = itertools.count()

    def count_write_call(frame, event, function):
        is_write = event == "c_call" and function.__name__ in WRITE_FUNCTION_NAMES
        if is_write and not isinstance(function.__self__, str) and next(write_counter) == 2 * step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(count_write_call)


def inject_full_disk(step):
    """Limit the files that this process writes to `4**step` bytes."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (4**step, 4**step))


@pytest.mark.parametrize(("inject_fault", "expected_status"), [(inject_sigkill, -9), (inject_full_disk, 2)])
@pytest.mark.parametrize("run_operation", [enrol_new_person, learn_changed_caption, correct_misspelt_name])
def test_each_file_is_written_atomically_and_a_retry_completes_the_operation(
    tmp_path, run_operation, inject_fault, expected_status
):
    root, backup = tmp_path / "root", tmp_path / "backup"
    name_and_learn(root)
    shutil.copytree(root, backup)
    old_state = read_state(root)
    run_operation(root)
    new_state = read_state(root)
    assert old_state != new_state
    for step in itertools.count():
        shutil.rmtree(root)
        shutil.copytree(backup, root)
        status = wait_for_exit_status(start_child(partial(inject_fault, step), partial(run_operation, root)))
        if status == 0:
            break
        assert status == expected_status
        interrupted_state = read_state(root)
        assert interrupted_state.keys() >= old_state.keys()
        assert all(value in (old_state.get(key), new_state[key]) for key, value in interrupted_state.items())
        run_operation(root)
        assert read_state(root) == new_state
    assert step > 2


def test_concurrent_processes_create_and_update_one_gallery(tmp_path):
    gallery_path = tmp_path / "people.db"

    def learn_person(person):
        for index in range(15):
            analysis = make_solo_analysis(f"{person}{index}", person, f"Ann {person.upper() * 5}")
            repere.name(analysis, gallery=gallery_path, learn=True)

    pids = [start_child(partial(learn_person, person)) for person in "abc"]
    assert list(map(wait_for_exit_status, pids)) == [0, 0, 0]
    assert [len(member.files) for member in repere.Gallery(gallery_path).members()] == [15, 15, 15]
