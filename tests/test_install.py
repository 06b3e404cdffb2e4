"""The wheel, in a new environment outside the checkout, with the commands that the README shows."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from recordings import transcode

from avcore.models.voice.selection import select_default_voice_model

ROOT = Path(__file__).parents[1]
PACKAGES = {"avcore": "avcore", "ebd": "ebd", "repere": "repere", "conf": "avcore_conf"}
NETWORK_GUARD = """\
import os, sys
def exit_on_network_use(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo") and "OFFLINE" in os.environ:
        print("used the network:", arguments, file=sys.stderr, flush=True)
        os._exit(99)
sys.addaudithook(exit_on_network_use)
"""


@pytest.fixture(scope="module")
def site_packages(tmp_path_factory):
    """An environment with the wheel and no pip. It shares the gigabytes of libraries with this one."""
    root_directory = tmp_path_factory.mktemp("install")
    for name in PACKAGES:
        shutil.copytree(
            ROOT / name, root_directory / "source" / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, root_directory / "source")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", root_directory, root_directory / "source"],
        check=True,
    )
    venv.create(root_directory / "venv", symlinks=True)
    subprocess.run(
        [
            *pip,
            "--python",
            root_directory / "venv/bin/python",
            "install",
            "--no-deps",
            *root_directory.glob("*.whl"),
        ],
        check=True,
    )
    [site_packages] = root_directory.glob("venv/lib/*/site-packages")
    (site_packages / "libraries.pth").write_text(f"{sysconfig.get_path('purelib')}\nimport offline\n")
    (site_packages / "offline.py").write_text(NETWORK_GUARD)
    return site_packages


@pytest.fixture
def run_shell(site_packages, tmp_path):
    (tmp_path / ".venv").symlink_to(site_packages.parents[2])

    def run_line(line, expected_status=0, **variables):
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | variables
        process = subprocess.run(
            line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert process.returncode == expected_status, f"{line}: {process.stderr}"
        return process.stdout + process.stderr

    return run_line


def test_the_wheel_holds_every_file_of_the_packages(site_packages):
    def list_files(directory):
        return {path.relative_to(directory) for path in directory.rglob("*.*") if path.suffix != ".pyc"}

    for source, installed in PACKAGES.items():
        assert list_files(site_packages / installed) == list_files(ROOT / source)


def test_after_download_the_demos_and_the_readme_run_offline(run_shell, demo_clip, tmp_path):
    run_shell(f".venv/bin/repere download voice={select_default_voice_model()}")
    assert "Nora Whitfield" in run_shell(".venv/bin/repere demo", OFFLINE="1")
    assert "accept owner" in run_shell(".venv/bin/ebd demo", OFFLINE="1")

    transcode(demo_clip, tmp_path / "news.mp4", ["trim=end=7"], ["atrim=end=7"])
    for name, utterance in (("take1", "enrol_1"), ("take2", "enrol_2"), ("attempt", "owner")):
        transcode(
            ROOT / f"ebd/demo/{utterance}.opus", tmp_path / f"{name}.wav", None, audio_codec="pcm_s16le"
        )
    lines = "".join(
        re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    ).splitlines()
    targets = [line.split()[1] for line in lines if line.startswith("make ")]
    subprocess.run(["make", "--dry-run", *targets], cwd=ROOT, check=True, capture_output=True)
    output = "".join(run_shell(line, OFFLINE="1") for line in lines if not line.startswith("make "))
    assert "Nora Whitfield" in output and "accept attempt.wav" in output


def test_without_the_models_the_error_says_what_to_do(run_shell, tmp_path):
    empty_cache = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    assert re.fullmatch(
        r"repere: cannot fetch .* run `repere download` .*\n",
        run_shell(".venv/bin/repere demo", 2, **empty_cache),
    )
