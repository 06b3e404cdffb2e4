"""experiment=ebd_ubm, from the command line to a verification."""

from experiments import run_experiment

import ebd


def test_the_slurm_launcher_is_configured(tmp_path):
    process = run_experiment("train", tmp_path, "experiment=ebd_ubm", "hydra/launcher=slurm", "--cfg=hydra")
    assert "SlurmLauncher" in process.stdout and "max_num_timeout: 10" in process.stdout


def test_a_trained_ubm_verifies_speakers_outside_its_training_data(manifest, tmp_path):
    corpus_directory = manifest.parent
    background_manifest = tmp_path / "background.csv"
    group_a_paths = sorted(corpus_directory.glob("[024]-*.wav"))
    background_manifest.write_text("path\n" + "".join(f"{path}\n" for path in group_a_paths))
    overrides = (
        f"manifest={background_manifest}",
        f"calibration={manifest}",
        "em.components=16",
        "em.iterations=3",
    )
    run_experiment("train", tmp_path, "experiment=ebd_ubm", *overrides)
    settings = ebd.Settings(system=ebd.Paper(), ubm=tmp_path / "ubm.safetensors")
    enrolment_paths = [corpus_directory / "1-0-aeiou.wav", corpus_directory / "1-1-aeiou.wav"]
    enrolment = ebd.enrol(enrolment_paths, settings=settings)
    assert ebd.verify(enrolment, corpus_directory / "1-2-aeiou.wav", settings)
    assert not ebd.verify(enrolment, corpus_directory / "3-2-uoiea.wav", settings)
