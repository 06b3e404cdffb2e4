"""experiment=repere_ubm: the UBM, gender models and SVM impostors of SD, S1 and S2."""

from pathlib import Path

import numpy as np
import torch
from pyannote.core import Segment
from torch import Tensor

from avcore.errors import FileError, UserError
from avcore.media.decoder import Media
from avcore.models.gmm import Mixture
from avcore.options import options
from avcore.training.experiment import Experiment, ExperimentResult
from avcore.training.ubm import EmOptions, train_mixture
from repere.speaker.options import SpeakerOptions
from repere.speaker.paper.bic_clr import CepstralExtractor
from repere.speaker.paper.ubm import (
    GENDERS,
    UbmBundle,
    adapt_speaker_means,
    compute_supervector,
    compute_ubm_features,
)
from repere.training.data.manifests import PathsByPerson, read_genders, read_manifest

UBM_FILE_NAME = "ubm.safetensors"


@options
class UbmTraining(Experiment):
    """Trains the file for `voice.background`."""

    manifest: Path
    """A CSV file with the columns `path`, `speaker` and `gender`."""
    em: EmOptions = EmOptions()
    """The size and the training of both mixtures."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Train on every speaker of `manifest`, and write the bundle to `output_directory`."""
        return self.train_on_speakers(read_manifest(self.manifest), output_directory)

    def train_on_speakers(self, paths_by_speaker: PathsByPerson, output_directory: Path) -> ExperimentResult:
        """Train on `paths_by_speaker`, a subset of `manifest`, and write the bundle to `output_directory`."""
        extractor = CepstralExtractor(SpeakerOptions().speech_threshold)
        genders_by_path = read_genders(self.manifest)
        speaker_cepstra = [
            [_extract_cepstra(extractor, path) for path in paths] for paths in paths_by_speaker.values()
        ]
        speaker_genders = [genders_by_path[paths[0]] for paths in paths_by_speaker.values()]
        if set(speaker_genders) != set(GENDERS):
            raise UserError(f"{self.manifest}: needs both female and male speakers")
        cmvn_features = [compute_ubm_features(cepstra) for cepstra in speaker_cepstra]
        raw_features = [compute_ubm_features(cepstra, use_cmvn=False) for cepstra in speaker_cepstra]
        ubm, log_likelihood = self._train_mixture(cmvn_features, "ubm", output_directory)
        gender_ubm, _ = self._train_mixture(raw_features, "genders", output_directory)

        features_by_gender: dict[str, list[Tensor]] = {gender: [] for gender in GENDERS}
        for gender, features in zip(speaker_genders, raw_features, strict=True):
            features_by_gender[gender].append(features)
        gender_means = [
            adapt_speaker_means(gender_ubm, torch.cat(features_by_gender[gender])) for gender in GENDERS
        ]
        impostor_supervectors = torch.stack(
            [compute_supervector(ubm, features) for features in cmvn_features]
        )
        bundle = UbmBundle(ubm, gender_ubm._replace(means=torch.stack(gender_means)), impostor_supervectors)
        bundle.write(output_directory / UBM_FILE_NAME)
        return ExperimentResult({"log-likelihood": log_likelihood})

    def _train_mixture(
        self, speaker_features: list[Tensor], name: str, output_directory: Path
    ) -> tuple[Mixture, float]:
        return train_mixture(
            torch.cat(speaker_features),
            self.em,
            seed=self.seed,
            output_directory=output_directory,
            name=name,
            device=self.torch_device,
        )


def _extract_cepstra(extractor: CepstralExtractor, path: Path) -> np.ndarray:
    media = Media.open(path)
    if not (samples := extractor.extract_samples(media.iter_audio, [Segment(0, media.duration_seconds)])):
        raise FileError(path, "contains no speech")
    return samples[0].values
