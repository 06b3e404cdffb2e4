"""Tables I and II of Larcher et al., printed beside the published EERs."""

from dataclasses import replace
from pathlib import Path

from avcore.errors import FileError
from avcore.options import options
from avcore.training.experiment import ExperimentResult
from ebd.common.options import Paper, StateCount
from ebd.training.corpus import SchmmCorpus
from ebd.training.evaluation.schmm import GMM_COLUMN, SchmmEvaluation

_PUBLISHED_COLUMNS = (GMM_COLUMN, "5 states", "10 states", "20 states", "20 states, video")
# In percent on MyIdea, by configuration and occurrence count.
_PUBLISHED_EERS = {
    ("UNKNOWN", 1): (2.72, 2.39, 2.22, 2.00, 1.78),
    ("UNKNOWN", 2): (0.87, 0.67, 0.56, 0.55, 0.43),
    ("KNOWN", 1): (4.49, 4.56, 4.56, 4.72, 4.44),
    ("KNOWN", 2): (2.22, 2.64, 2.78, 2.87, 2.33),
    ("ALL", 1): (3.72, 3.62, 3.61, 3.55, 3.16),
    ("ALL", 2): (1.58, 1.91, 1.90, 1.97, 1.57),
}


@options
class _PaperTable(SchmmEvaluation):
    def get_published_eer(self, configuration: str, occurrence_count: int, system_name: str) -> float | None:
        eers = _PUBLISHED_EERS.get((configuration, occurrence_count), ())
        return dict(zip(_PUBLISHED_COLUMNS, eers, strict=False)).get(system_name)


@options
class StateCountTable(_PaperTable):
    """Table I: the speaker GMM, and EBD without video at several state counts.

    Attributes:
        states: The state count of each EBD column.
    """

    states: StateCount | tuple[StateCount, ...]

    def get_systems(self) -> dict[str, Paper]:
        """Return `system` without video, at each of `states`."""
        state_counts = [self.states] if isinstance(self.states, int) else self.states
        return {f"{count} states": replace(self.system, states=count, video=False) for count in state_counts}


@options
class VideoSyncTable(_PaperTable):
    """Table II: the speaker GMM, and EBD without and with video synchronisation."""

    def get_systems(self) -> dict[str, Paper]:
        """Return `system` without and with video."""
        name = f"{self.system.states} states"
        return {name: replace(self.system, video=False), f"{name}, video": replace(self.system, video=True)}

    def load_corpus(self) -> SchmmCorpus:
        """Return the corpus of `manifest`; raise FileError if it has no synchronisation points."""
        corpus = super().load_corpus()
        if not any(len(utterance.sync_points) for utterance in corpus.utterances):
            raise FileError(
                self.manifest, "none of its utterances has video with motion; use experiment=ebd_table1"
            )
        return corpus

    def run(self, output_directory: Path) -> ExperimentResult:
        """Run the evaluation in `output_directory`, and print a note if the corpus has no KNOWN trials."""
        result = super().run(output_directory)
        if not any(counts["KNOWN"] for counts in result.details["counts"].values()):
            print("The paper's video column is not reproduced: it needs impostors, and this corpus has none.")
        return result
