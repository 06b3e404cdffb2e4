"""Speed of ebd and of a baseline on the same trials: python benchmarks/passphrase_speed.py MANIFEST"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from hmmlearn.base import BaseHMM
from sklearn.mixture import GaussianMixture
from timing import measure_call_seconds, measure_command
from torchaudio.functional import compute_deltas
from torchaudio.transforms import MFCC

import ebd
from avcore.media.decoder import Media
from avcore.training.ubm import EmOptions, train_mixture
from ebd.schmm.ubm import UbmBundle
from ebd.schmm.utterances import read_utterances
from ebd.training.corpus import concatenate_speech_frames, read_manifest

# By the value of `system=` on the command line.
SYSTEMS: dict[str, ebd.Paper | ebd.TwoChecks] = {"paper": ebd.Paper(), "default": ebd.TwoChecks()}
PYTHON_UTTERANCE_COUNT = 200  # enrolments, and test utterances, of the measurement through the Python API


class PrecomputedEmissionHmm(BaseHMM):
    """An HMM whose observations are its (frames, states) emission log-likelihoods."""

    def _compute_log_likelihood(self, emissions: np.ndarray) -> np.ndarray:
        return emissions


def score_with_baseline(enrolments: list[ebd.Enrolment], paths: list[Path]) -> list[float]:
    """Return the paper's score of each of `paths` against each of `enrolments`, one trial at a time.

    The baseline uses torchaudio, scikit-learn and hmmlearn. It computes features and UBM likelihoods once per
    file.
    """
    ubm_weights, ubm_means, ubm_variances = (tensor.numpy() for tensor in UbmBundle.read().mixture)

    def build_gmm(means: np.ndarray) -> GaussianMixture:
        gmm = GaussianMixture(len(ubm_weights), covariance_type="diag")
        gmm.weights_, gmm.means_, gmm.precisions_cholesky_ = ubm_weights, means, ubm_variances**-0.5
        return gmm

    ubm, speaker_models = build_gmm(ubm_means), []
    for model in (enrolment.model for enrolment in enrolments):
        self_loop_probs = model.self_loop_probs.double().numpy()
        hmm = PrecomputedEmissionHmm(len(self_loop_probs))
        hmm.startprob_ = np.eye(len(self_loop_probs))[0]
        hmm.transmat_ = np.diag([*self_loop_probs[:-1], 1]) + np.diag(1 - self_loop_probs[:-1], 1)
        speaker_models.append((build_gmm(model.means.numpy()), model.state_weights.numpy(), hmm))
    mfcc = MFCC(n_mfcc=16, log_mels=True, melkwargs={"n_fft": 400, "hop_length": 160, "n_mels": 24})
    scores = []
    for path in paths:
        cepstra = mfcc(torch.from_numpy(np.concatenate(list(Media.open(path).iter_audio()))))
        speech_indices = np.flatnonzero(cepstra[0] > cepstra[0].max() - 30)
        features = torch.cat([cepstra, compute_deltas(cepstra)]).T.numpy()
        features = features[speech_indices[0] : speech_indices[-1] + 1]
        features = (features - features.mean(0)) / features.std(0)
        ubm_log_likelihoods = ubm.score_samples(features)[:, None]
        for gmm, state_weights, hmm in speaker_models:
            density_ratios = np.exp(np.clip(gmm._estimate_log_prob(features) - ubm_log_likelihoods, -40, 40))
            emissions = np.log(density_ratios @ state_weights.T)
            states = hmm.decode(emissions)[1]
            gmm_score = np.log(density_ratios @ ubm_weights).mean()
            scores.append(0.3 * gmm_score + 0.7 * emissions[np.arange(len(states)), states].mean())
    return scores


def report_ubm_training(paths: list[Path], output_directory: Path) -> None:
    """Print the time of EM on `paths` here and in scikit-learn, from k-means++ for equal iteration counts."""
    em_options, device = EmOptions(), torch.device("cpu")
    frames = concatenate_speech_frames(read_utterances(paths, device))
    start_seconds = time.perf_counter()
    _, log_likelihood = train_mixture(
        frames, em_options, seed=0, output_directory=output_directory, name="ubm", device=device
    )
    elapsed_seconds = time.perf_counter() - start_seconds
    baseline = GaussianMixture(
        em_options.components,
        covariance_type="diag",
        max_iter=em_options.iterations,
        tol=0,
        init_params="k-means++",
        random_state=0,
    )
    baseline_seconds = measure_call_seconds(baseline.fit, frames.numpy())
    print(
        f"UBM on {len(frames):,} frames: {elapsed_seconds:.1f} s to a log-likelihood of {log_likelihood:.2f};"
        f" scikit-learn {baseline_seconds:.1f} s to {baseline.lower_bound_:.2f}"
    )


def report_python_scoring(system_name: str, paths: list[Path]) -> ebd.Enrolment:
    """Print the throughput and latency of `Verifier.score` on `paths`, and return one of the enrolments."""
    verifier = ebd.Verifier(ebd.Settings(system=SYSTEMS[system_name]))
    enrolments = verifier.enrol([([path], []) for path in paths[:PYTHON_UTTERANCE_COUNT]])
    test_paths = paths[-PYTHON_UTTERANCE_COUNT:]
    trials = [(enrolment, path) for enrolment in enrolments for path in test_paths]
    elapsed_seconds = measure_call_seconds(verifier.score, trials)
    print(
        f"{system_name}, {len(trials):,} trials from Python: {len(trials) / elapsed_seconds:,.0f} per second"
    )
    if system_name == "paper":
        baseline_seconds = measure_call_seconds(score_with_baseline, enrolments, test_paths)
        print(f"  baseline: {len(trials) / baseline_seconds:,.0f} per second")
    latencies = [measure_call_seconds(verifier.score, [(enrolments[0], path)]) for path in test_paths[:51]]
    print(f"  one verification from Python: {1000 * np.median(latencies):.0f} ms")
    return enrolments[0]


def report_score_command(system_name: str, paths: list[Path], trial_count: int, directory: Path) -> None:
    """Print the cost of `ebd score` on about `trial_count` trials, whose lists are written to `directory`."""
    enrolment_list, trial_list = directory / "enrolments.csv", directory / "trials.csv"
    test_paths = paths[-round(trial_count**0.5) :]
    model_indices = range(trial_count // len(test_paths))
    enrolment_rows = (f"{index},{paths[index % len(paths)]},phrase\n" for index in model_indices)
    enrolment_list.write_text("model,path,role\n" + "".join(enrolment_rows))
    trial_rows = (f"{index},{path}\n" for index in model_indices for path in test_paths)
    trial_list.write_text("model,path\n" + "".join(trial_rows))
    file_arguments = "--enrol", enrolment_list, "--trials", trial_list, "--out", directory / "scores.csv"
    elapsed_seconds, memory_gb = measure_command("ebd", "score", *file_arguments, f"system={system_name}")
    print(
        f"  ebd score, {trial_count:,} trials: {trial_count / elapsed_seconds:,.0f} per second, "
        f"{memory_gb:.1f} GB",
        flush=True,
    )


def report_verify_command(enrolment: ebd.Enrolment, test_path: Path, directory: Path) -> None:
    """Print the best of three start-to-exit times of `ebd verify` on `test_path`, and of importing torch."""
    enrolment_path = directory / "enrolment.ebd"
    enrolment.save(enrolment_path, replace=True)
    verify_seconds, import_seconds = (
        min(measure_command(*command).elapsed_seconds for _ in range(3))
        for command in (
            ("ebd", "verify", str(enrolment_path), str(test_path)),
            ("python", "-c", "import torch"),
        )
    )
    print(f"  ebd verify: {verify_seconds:.1f} s; importing torch: {import_seconds:.1f} s")


def main(manifest: Path, trial_counts: list[int]) -> None:
    """Run every measurement on the pass-phrases of `manifest`, and `ebd score` at each of `trial_counts`."""
    paths = [row.path.resolve() for row in read_manifest(manifest) if row.kind == "short"]
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        for system_name in SYSTEMS:
            enrolment = report_python_scoring(system_name, paths)
            for trial_count in trial_counts:
                report_score_command(system_name, paths, trial_count, directory)
            report_verify_command(enrolment, paths[0], directory)
        report_ubm_training(paths, directory)
        elapsed_seconds, memory_gb = measure_command(
            "python",
            Path(__file__).parents[1] / "evaluate.py",
            "experiment=ebd_table1",
            f"manifest={manifest.resolve()}",
            f"cache={directory}/cache",
            f"hydra.run.dir={directory}/run",
        )
        print(f"experiment=ebd_table1, with an empty cache: {elapsed_seconds:.0f} s, {memory_gb:.1f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="pass-phrase manifest")
    parser.add_argument(
        "--sizes", nargs="*", type=int, default=[40_000, 1_000_000], help="trial counts for `ebd score`"
    )
    arguments = parser.parse_args()
    main(arguments.manifest, arguments.sizes)
