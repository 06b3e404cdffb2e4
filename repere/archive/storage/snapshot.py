"""The `.kept` file of a show: its fusion output, from which results are rebuilt without the video."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from avcore.io.serialization import RecordFormat, RecordSchema
from avcore.io.tensor_file import TensorFormat
from repere.core.analysis import Analysis
from repere.core.identity import Identity, Turn
from repere.core.thresholds import BUILTIN_VOICE_MODEL, VOICE_THRESHOLDS
from repere.formats.schemas import ANALYSIS_SCHEMAS, IDENTITY_SCHEMAS
from repere.gallery.model_ids import CompatibleModelIds, get_source_model_ids
from repere.gallery.schema import migrate_voice_sample


@dataclass(frozen=True)
class FusionSnapshot:
    """The output of fusion for one show, before the corrections of that show are applied."""

    analysis: Analysis  # without the turns, the tracks and their embeddings, which are in `identities`
    identities: Sequence[Identity]
    fusion_name: str
    gallery_path: Path | None  # of the gallery that learnt from the show
    compatible_model_ids: CompatibleModelIds | None = None  # of the settings that named the show

    @property
    def uri(self) -> str:
        """The stem of the show's result files."""
        return self.analysis.uri

    @property
    def video_digest(self) -> str:
        """The content digest of the video, or "" for a show without media."""
        return self.analysis.source.digest if self.analysis.source else ""

    @property
    def model_ids(self) -> CompatibleModelIds:
        """By modality, the model ids that are compatible with the samples in `identities`."""
        return get_source_model_ids(self.analysis.source, self.compatible_model_ids)


_SNAPSHOT_FIELDS = {
    "show": "analysis",
    "identities": "identities",
    "fusion": "fusion_name",
    "gallery": "gallery_path",
    "compatible_model_ids": "compatible_model_ids",
}


def _decode_snapshot(record: dict[str, Any]) -> FusionSnapshot:
    """Return the stored snapshot. Version 1 has rescaled voice embeddings, and no thresholds."""
    snapshot = FusionSnapshot(**{_SNAPSHOT_FIELDS[key]: value for key, value in record.items()})
    if "compatible_model_ids" in record or not snapshot.model_ids:
        return snapshot
    model_id = snapshot.model_ids["speaker"][0]

    def migrate_turn(turn: Turn) -> Turn:
        if turn.embedding is None:
            return turn
        sample = migrate_voice_sample(turn.to_sample(), model_id)
        return replace(turn, embedding=sample.values[0], builtin_embedding=sample.builtin_embedding)

    thresholds = VOICE_THRESHOLDS["ecapa" if model_id.startswith("ecapa") else BUILTIN_VOICE_MODEL]
    return replace(
        snapshot,
        analysis=replace(snapshot.analysis, voice_thresholds=thresholds),
        identities=[
            replace(identity, turns=list(map(migrate_turn, identity.turns)))
            for identity in snapshot.identities
        ],
    )


_SNAPSHOT_SCHEMA = RecordSchema("Kept", FusionSnapshot, _SNAPSHOT_FIELDS, decode=_decode_snapshot)

SNAPSHOT_FORMAT = RecordFormat(
    TensorFormat("repere-kept", 2, max_size_bytes=8 << 30),
    [_SNAPSHOT_SCHEMA, *ANALYSIS_SCHEMAS, *IDENTITY_SCHEMAS],
)
