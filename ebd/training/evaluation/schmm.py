"""Evaluation of the paper's system: each group in turn is the clients, and the others train the UBM."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from avcore.cli.console import format_number, print_table
from avcore.errors import FileError
from avcore.io.atomic import write_files
from avcore.models.gmm import Mixture
from avcore.options import Count, options
from avcore.training.experiment import Experiment, ExperimentResult
from avcore.training.metrics import TrialScores, render_det_plots
from avcore.training.ubm import EmOptions, train_mixture
from ebd.common.options import Paper
from ebd.schmm.model import Schmm
from ebd.schmm.ubm import UbmBundle
from ebd.training.corpus import SchmmCorpus, concatenate_speech_frames
from ebd.training.evaluation.trials import (
    ScoredTrials,
    compute_speaker_ids,
    format_eer,
    resolve_client_groups,
)
from ebd.training.protocol import CONFIGURATIONS, TARGET, build_protocol
from ebd.training.scoring import score_schmm_protocol

GMM_COLUMN = "GMM"  # the name under which the speaker GMM alone is reported

type _Condition = tuple[str, int]  # a key of CONFIGURATIONS, and an occurrence count
type _TrialsByOccurrences = dict[int, dict[str, ScoredTrials]]  # by occurrence count, then by system name


@options
class SchmmEvaluation(Experiment):
    """Measures the EER and minDCF of the paper's system and of its speaker GMM alone.

    Attributes:
        manifest: The pass-phrase manifest.
        system: The options of the system under test.
        ubm: `other_groups` trains a UBM for each client group on all other groups. `shipped` selects the
            packaged UBM. Any other value is the path of a file from experiment=ebd_ubm.
        em: The size and EM schedule of the UBMs that `ubm=other_groups` trains.
        groups: The client groups; None selects all.
        occurrences: The numbers of pass-phrase utterances per enrolment to evaluate.
        extra: Whether enrolment also uses the long sentences of its first session.
    """

    manifest: Path
    system: Paper = Paper()
    ubm: str = "other_groups"
    em: EmOptions = EmOptions()
    groups: tuple[str | int, ...] | None = None
    occurrences: tuple[Count, ...] = (1, 2)
    extra: bool = True

    def get_systems(self) -> dict[str, Paper]:
        """Return the systems to evaluate, by column name. The last one supplies the headline metrics."""
        return {"EBD": self.system}

    def get_published_eer(self, configuration: str, occurrence_count: int, system_name: str) -> float | None:
        """Return the paper's EER on MyIdea in percent for that table cell, or None if there is none."""
        return None

    def load_corpus(self) -> SchmmCorpus:
        """Return the corpus of `manifest`, with synchronisation points if any system uses video."""
        use_video = any(system.video for system in self.get_systems().values())
        return SchmmCorpus.load(self.manifest, self, use_video)

    def run(self, output_directory: Path) -> ExperimentResult:
        """Print the result tables, write det.png to `output_directory`, and return the metrics."""
        trials, model_counts = self._score_groups(output_directory)
        scores = _split_by_configuration(trials)
        if not scores:
            raise FileError(
                self.manifest,
                "gives no trials: it needs a phrase in two sessions, and another phrase or speaker",
            )
        summaries = {
            condition: {name: system_scores.summarise(self.seed) for name, system_scores in by_system.items()}
            for condition, by_system in scores.items()
        }
        counts = _count_trials(trials, model_counts)
        self._print_tables(summaries, counts)
        write_files({output_directory / "det.png": _render_det_grid(scores)})

        headline_system = list(self.get_systems())[-1]
        headline: dict[str, Any] = {}
        results: dict[str, dict[str, Any]] = defaultdict(dict)
        for (configuration, occurrence_count), by_system in summaries.items():
            headline[f"{configuration} {occurrence_count}-occ"] = by_system[headline_system]["eer"]
            results[f"{occurrence_count}-occ"][configuration] = by_system
        return ExperimentResult(headline, {"counts": counts, "results": results})

    def _score_groups(self, output_directory: Path) -> tuple[_TrialsByOccurrences, dict[int, int]]:
        """Return the trials pooled over the client groups, and the number of models by occurrence count."""
        systems, corpus = self.get_systems(), self.load_corpus()
        speaker_ids = compute_speaker_ids(corpus.rows)
        group_trials: dict[int, dict[str, list[ScoredTrials]]] = defaultdict(lambda: defaultdict(list))
        model_counts: dict[int, int] = defaultdict(int)
        for group in resolve_client_groups(self.manifest, corpus.rows, self.groups):
            ubm = self._load_or_train_ubm(corpus, group, output_directory)
            client_rows = corpus.select_clients(group, max(system.states for system in systems.values()))
            for occurrence_count in dict.fromkeys(self.occurrences):
                protocol = build_protocol(client_rows, occurrence_count, self.seed, self.extra)
                if not protocol.enrolment_specs:
                    continue
                scores_by_system = {}
                for name, system in systems.items():
                    # The systems differ only in their HMMs, so they all give the same GMM scores.
                    scores_by_system[GMM_COLUMN], scores_by_system[name] = score_schmm_protocol(
                        Schmm(ubm, system).to(self.torch_device),
                        protocol,
                        corpus.utterances,
                        use_video=system.video,
                        progress_title=f"group {group}, {occurrence_count}-occ, {name}",
                    )
                for name, scores in scores_by_system.items():
                    scored_trials = ScoredTrials.from_protocol(protocol, scores, speaker_ids)
                    group_trials[occurrence_count][name].append(scored_trials)
                model_counts[occurrence_count] += len(protocol.enrolment_specs)
        pooled_trials = {
            occurrence_count: {name: ScoredTrials.concatenate(trials) for name, trials in by_system.items()}
            for occurrence_count, by_system in group_trials.items()
        }
        return pooled_trials, model_counts

    def _load_or_train_ubm(self, corpus: SchmmCorpus, client_group: str, output_directory: Path) -> Mixture:
        if self.ubm != "other_groups":
            return UbmBundle.read(None if self.ubm == "shipped" else Path(self.ubm)).mixture
        background_utterances = [
            utterance
            for row, utterance in zip(corpus.rows, corpus.utterances, strict=True)
            if row.group != client_group
        ]
        if not background_utterances:
            raise FileError(self.manifest, "has one group, so none is left to train the UBM; set ubm=shipped")
        background_utterances.sort(key=lambda utterance: utterance.path)
        group_index = sorted({row.group for row in corpus.rows}).index(client_group)
        ubm, _ = train_mixture(
            concatenate_speech_frames(background_utterances),
            self.em,
            seed=self.seed,
            output_directory=output_directory,
            name=f"ubm-{group_index}",
            device=self.torch_device,
        )
        return ubm

    def _print_tables(
        self, summaries: Mapping[_Condition, Mapping[str, Any]], counts: Mapping[str, Mapping[str, int]]
    ) -> None:
        names = [GMM_COLUMN, *self.get_systems()]
        has_published_eers = any(
            self.get_published_eer(configuration, 1, GMM_COLUMN) for configuration in CONFIGURATIONS
        )
        eer_header = ["", "", *names] + (["the paper, on MyIdea"] if has_published_eers else [])
        eer_rows, dcf_rows = [], []
        for configuration in CONFIGURATIONS:
            for occurrence_count in dict.fromkeys(self.occurrences):
                by_system = summaries.get((configuration, occurrence_count))
                labels = [configuration, f"{occurrence_count}-occ"]
                eer_row = labels + [
                    format_eer(by_system[name]) if by_system else "no trials" for name in names
                ]
                if has_published_eers:
                    eers = [self.get_published_eer(configuration, occurrence_count, name) for name in names]
                    eer_row.append(" / ".join(format_number(eer, 2) for eer in eers))
                eer_rows.append(eer_row)
                if by_system:
                    dcf_rows.append(labels + [format_number(by_system[name]["min_dcf"], 3) for name in names])
        title = f"EER % on {self.manifest}, with 95% intervals over speakers"
        print_table(title, eer_header, eer_rows, text_column_count=2)
        print_table("minDCF", ["", "", *names], dcf_rows, text_column_count=2)
        count_rows = [[label, *(f"{count:,}" for count in row.values())] for label, row in counts.items()]
        print_table("Models and trials", ["", *next(iter(counts.values()))], count_rows)


def _split_by_configuration(trials: _TrialsByOccurrences) -> dict[_Condition, dict[str, TrialScores]]:
    """Return each system's scores in each condition that has impostor trials."""
    scores: dict[_Condition, dict[str, TrialScores]] = defaultdict(dict)
    for configuration in CONFIGURATIONS:
        for occurrence_count, by_system in trials.items():
            for name, system_trials in by_system.items():
                if selected_scores := system_trials.select_configuration(configuration):
                    scores[configuration, occurrence_count][name] = selected_scores
    return scores


def _count_trials(trials: _TrialsByOccurrences, model_counts: Mapping[int, int]) -> dict[str, dict[str, int]]:
    """Return the `counts` of metrics.json: models, target trials and each configuration's impostor trials."""
    kinds_by_column = {"targets": [TARGET], **CONFIGURATIONS}
    return {
        f"{occurrence_count}-occ": {"models": model_counts[occurrence_count]}
        | {column: by_system[GMM_COLUMN].count_trials(kinds) for column, kinds in kinds_by_column.items()}
        for occurrence_count, by_system in trials.items()
    }


def _render_det_grid(scores: Mapping[_Condition, Mapping[str, TrialScores]]) -> bytes:
    """Return a PNG of DET plots, with a row per occurrence count and a column per configuration."""
    panels = {
        f"{configuration}, {occurrence_count}-occ": scores[configuration, occurrence_count]
        for configuration, occurrence_count in sorted(scores, key=lambda condition: condition[1])
    }
    return render_det_plots(panels, len({configuration for configuration, _ in scores}))
