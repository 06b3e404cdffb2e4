"""Both systems in both export formats, against the library."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from recordings import make_tone, write_audio
from scipy.signal import resample_poly
from torch.jit.mobile import _load_for_lite_interpreter

import ebd
from avcore.models.onnx_session import create_session

SYSTEMS = {"default": ebd.TwoChecks(), "paper": ebd.Paper()}
# The codes of docs/phones.md, which applications hard-code.
REASON_NAMES = {
    0: "accepted",
    1: "speaker",
    2: "phrase",
    3: "too short",
    4: "too quiet",
    5: "clipped",
    6: "no speech",
    7: "too long",
    8: "unusable",
    9: "takes disagree",
    10: "enrolled",
}


class LiteBuild:
    enrolment_success = "accepted"

    def __init__(self, path):
        self.module = _load_for_lite_interpreter(str(path))

    def enrol(self, utterances, rate_hz):
        vector, reason = self.module.run_method("enrol", list(map(torch.tensor, utterances)), rate_hz)
        return vector.numpy(), REASON_NAMES[reason]

    def verify(self, vector, samples, rate_hz):
        is_accepted, score, reason = self.module.run_method(
            "verify", torch.tensor(vector), torch.tensor(samples), rate_hz
        )
        assert is_accepted == (reason == 0)
        return score, REASON_NAMES[reason]


class OnnxBuild:
    enrolment_success = "enrolled"

    def __init__(self, path):
        self.session = create_session(path)

    def run_graph(self, utterances, rate_hz, vector):
        lengths = np.array([len(samples) for samples in utterances])
        padded = np.stack([np.pad(samples, (0, lengths.max() - len(samples))) for samples in utterances])
        inputs = {"samples": padded, "lengths": lengths, "rate": np.array(rate_hz), "enrolment": vector}
        return self.session.run(None, inputs)

    def enrol(self, utterances, rate_hz):
        vector, _, reason = self.run_graph(utterances, rate_hz, np.zeros(0, np.float32))
        return vector, REASON_NAMES[int(reason)]

    def verify(self, vector, samples, rate_hz):
        _, score, reason = self.run_graph([samples], rate_hz, vector)
        return float(score), REASON_NAMES[int(reason)]


@pytest.fixture(
    scope="module", params=[(name, suffix) for name in SYSTEMS for suffix in (".ptl", ".onnx")], ids="".join
)
def build_path(request, export_build):
    return export_build(*request.param)


@pytest.fixture(scope="module")
def build(build_path):
    return {".ptl": LiteBuild, ".onnx": OnnxBuild}[build_path.suffix](build_path)


def test_build_is_within_its_size_limit(build_path):
    assert build_path.stat().st_size <= {"default": 8e6, "paper": 3e5}[build_path.stem]


@pytest.mark.parametrize(("rate_hz", "utterance_count"), [(16_000, 1), (44_100, 2), (48_000, 3)])
def test_build_agrees_with_the_library_and_shares_its_enrolments(
    build_path, build, demo_audio, tmp_path, rate_hz, utterance_count
):
    audio = {
        name: resample_poly(samples, rate_hz, 16_000).astype(np.float32)
        for name, samples in demo_audio.items()
    }
    audio["long"] = np.tile(audio["owner"], 4)
    paths = {name: write_audio(tmp_path / f"{name}.wav", audio[name], rate_hz, "pcm_f32le") for name in audio}
    enrolled_names = ["enrol_1", "enrol_2", "owner"][:utterance_count]
    settings = ebd.Settings(system=SYSTEMS[build_path.stem])
    library_enrolment = ebd.enrol([paths[name] for name in enrolled_names], settings=settings)
    build_vector, reason = build.enrol([audio[name] for name in enrolled_names], rate_hz)
    assert reason == build.enrolment_success
    build_vector.tofile(tmp_path / "from_build.bin")
    library_enrolment.save(tmp_path / "from_library.f32")
    for name in ("owner", "impostor", "wrong_phrase", "long"):
        expected = ebd.verify(library_enrolment, paths[name])
        imported_score = ebd.verify(tmp_path / "from_build.bin", paths[name]).score
        assert imported_score == pytest.approx(expected.score, abs=1e-3)
        for vector in (build_vector, np.fromfile(tmp_path / "from_library.f32", np.float32)):
            score, reason = build.verify(vector, audio[name], rate_hz)
            assert score == pytest.approx(expected.score, abs=1e-3)
            assert (reason == "accepted") == expected.accepted
            assert (expected.reason or reason).startswith(reason)


def test_invalid_audio_is_rejected_with_a_reason(build_path, build, demo_audio):
    target_audio = demo_audio["owner"]
    vector = build.enrol([demo_audio["enrol_1"]], 16_000)[0]
    for samples, rate_hz, expected_reasons in [
        (target_audio[:0], 16_000, ("no speech", "too quiet")),
        (target_audio * np.nan, 16_000, ("no speech", "too quiet")),
        (np.full_like(target_audio, np.inf), 16_000, ("no speech", "too quiet")),
        (np.copysign(np.float32(np.inf), target_audio), 48_000, ("no speech", "too quiet")),
        (make_tone(2).astype(np.float32), 16_000, ("no speech",)),
        (np.resize(target_audio, 31 * 16_000), 16_000, ("too long",)),
        (target_audio, 8_000, ("unusable",)),
        (target_audio, 0, ("unusable",)),
        (target_audio, -16_000, ("unusable",)),
    ]:
        score, reason = build.verify(vector, samples, rate_hz)
        assert score == -100 and reason in expected_reasons
        rejected_vector, reason = build.enrol([samples], rate_hz)
        assert reason in expected_reasons and not rejected_vector.any()
        assert build.verify(rejected_vector, target_audio, 16_000) == (-100, "unusable")
    if build_path.stem == "default":
        assert build.enrol([target_audio, demo_audio["impostor"]], 16_000)[1] == "takes disagree"


def test_invalid_enrolment_rejects_the_target_speaker(build_path, build, demo_files, demo_audio):
    vector = build.enrol([demo_audio["enrol_1"]], 16_000)[0]
    assert build.verify(vector, demo_audio["owner"], 16_000)[1] == "accepted"
    [other_system] = (system for name, system in SYSTEMS.items() if name != build_path.stem)
    other_enrolment = ebd.enrol(demo_files["enrol_1"], settings=ebd.Settings(system=other_system))
    header, body = vector[:9], vector[9:]
    invalid_vectors = {
        "one element": vector[:1],
        "header only": header,
        "truncated": vector[:-9],
        "no checksum": vector[:-1],
        "trailing zero": np.pad(vector, (0, 1)),
        "repeated": np.tile(vector, 2),
        "scaled": np.append(vector[:20], vector[20:] * 0.9),
        "zeros": np.zeros_like(vector),
        "NaN": vector * np.nan,
        "zero body, whose checksum matches": np.append(header, np.zeros_like(body)),
        "NaN body": np.append(header, body * np.nan),
        "infinite body": np.append(header, np.full_like(body, np.inf)),
        "another system": other_enrolment.to_vector().numpy(),
    }
    results = {
        name: build.verify(invalid_vector, demo_audio["owner"], 16_000)
        for name, invalid_vector in invalid_vectors.items()
    }
    assert results == dict.fromkeys(invalid_vectors, (-100, "unusable"))


@pytest.mark.parametrize("system_name", SYSTEMS)
def test_lite_verify_rejects_an_empty_enrolment(export_build, demo_audio, system_name):
    build = LiteBuild(export_build(system_name, ".ptl"))
    assert build.verify(np.zeros(0, np.float32), demo_audio["owner"], 16_000) == (-100, "unusable")


@pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")
def test_cpp_example_runs_without_python(export_build, demo_audio, tmp_path):
    torch_root, program = Path(torch.__file__).parent, tmp_path / "verify"
    source = Path(__file__).parents[3] / "examples/verify.cpp"
    flags = [f"-I{torch_root}/include", f"-L{torch_root}/lib", f"-Wl,-rpath,{torch_root}/lib"]
    subprocess.run(["g++", "-std=c++20", source, "-o", program, *flags, "-ltorch_cpu", "-lc10"], check=True)
    assert "libpython" not in subprocess.check_output(["ldd", program], text=True)
    paths = {}
    for name, samples in demo_audio.items():
        samples.tofile(tmp_path / name)
        paths[name] = write_audio(tmp_path / f"{name}.wav", samples, codec="pcm_f32le")
    enrolment = ebd.enrol([paths["enrol_1"], paths["enrol_2"]])
    for name, expected_status in (("owner", 0), ("impostor", 1)):
        command = [program, export_build("default", ".ptl"), "16000", name, "enrol_1", "enrol_2"]
        process = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)
        assert process.returncode == expected_status, process.stderr
        expected_score = ebd.verify(enrolment, paths[name]).score
        assert float(process.stdout.split()[2]) == pytest.approx(expected_score, abs=1e-3)
