"""Verification metrics: EER with its confidence interval, minDCF, thresholds and DET plots."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array
from scipy.special import ndtri

# The detection cost parameters of NIST SRE 2008. A false accept costs 1.
_FALSE_REJECT_COST = 10.0
_TARGET_PRIOR = 0.01
_BOOTSTRAP_SAMPLE_COUNT = 1000


@dataclass(frozen=True)
class TrialScores:
    """Scored verification trials. Each array has one entry per trial.

    Attributes:
        scores: Higher for a more likely target.
        is_target: Whether the trial should be accepted.
        claimed_ids: The integer id of the person whose model is scored.
        tested_ids: The integer id of the person in the test recording.
    """

    scores: np.ndarray
    is_target: np.ndarray
    claimed_ids: np.ndarray
    tested_ids: np.ndarray

    @cached_property
    def _ranking(self) -> tuple[np.ndarray, np.ndarray]:
        """The trial indices by increasing score, and the number of trials below each distinct threshold."""
        order = np.argsort(self.scores, kind="stable")
        return order, np.append(np.unique(self.scores[order], return_index=True)[1], len(order))

    def compute_error_rates(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the false reject and false accept rates at each threshold, from accept-all to reject-all."""
        order, reject_counts = self._ranking
        false_reject_counts = np.append(0, np.cumsum(self.is_target[order]))[reject_counts]
        return _to_error_rates(false_reject_counts, reject_counts - false_reject_counts)

    def compute_eer(self) -> float:
        """Return the equal error rate in percent, interpolated between the two nearest operating points."""
        return _interpolate_eer(*self.compute_error_rates())

    def compute_min_dcf(self) -> float:
        """Return the minimum detection cost, normalised so that rejecting every trial costs 1."""
        false_reject_rates, false_accept_rates = self.compute_error_rates()
        false_accept_costs = false_accept_rates * (1 - _TARGET_PRIOR) / (_FALSE_REJECT_COST * _TARGET_PRIOR)
        return float((false_reject_rates + false_accept_costs).min())

    def compute_eer_interval(self, seed: int) -> tuple[float, float] | None:
        """Return the EER's 95% bootstrap interval in percent, or None for fewer than two people.

        People are resampled, from `seed`, because the trials of one person are not independent.
        """
        person_ids, person_indices = np.unique([self.claimed_ids, self.tested_ids], return_inverse=True)
        person_count = len(person_ids)
        if person_count < 2:
            return None
        claimed_indices, tested_indices = person_indices.reshape(2, -1)

        # Only the order of targets relative to impostors matters, so each run of impostor scores is one bin.
        order, reject_counts = self._ranking
        score_ranks = np.repeat(np.arange(len(reject_counts) - 1), np.diff(reject_counts))
        has_target = np.bincount(score_ranks, self.is_target[order]) > 0
        bin_indices = np.cumsum(has_target | np.append(False, has_target[:-1]))[score_ranks]
        pair_codes, pair_indices = np.unique(
            claimed_indices[order] * person_count + tested_indices[order], return_inverse=True
        )
        trial_counts = [  # (bins, person pairs), of targets and of impostors
            csr_array(
                (mask[order].astype(float), (bin_indices, pair_indices)),
                shape=(bin_indices[-1] + 1, len(pair_codes)),
            )
            for mask in (self.is_target, ~self.is_target)
        ]
        pair_claimed, pair_tested = np.divmod(pair_codes, person_count)

        eers = []
        for draw_counts in np.random.default_rng(seed).multinomial(
            person_count, np.ones(person_count) / person_count, _BOOTSTRAP_SAMPLE_COUNT
        ):
            pair_weights = draw_counts[pair_claimed] * np.where(
                pair_claimed == pair_tested, 1, draw_counts[pair_tested]
            )
            false_reject_counts, true_reject_counts = (
                np.append(0, np.cumsum(counts @ pair_weights)) for counts in trial_counts
            )
            if false_reject_counts[-1] and true_reject_counts[-1]:
                eers.append(_interpolate_eer(*_to_error_rates(false_reject_counts, true_reject_counts)))
        lower_bound, upper_bound = np.percentile(eers, [2.5, 97.5])
        return float(lower_bound), float(upper_bound)

    def summarise(self, seed: int) -> dict[str, object]:
        """Return the metrics and trial counts for metrics.json. `seed` is for the bootstrap."""
        return {
            "eer": self.compute_eer(),
            "eer_interval": self.compute_eer_interval(seed),
            "min_dcf": self.compute_min_dcf(),
            "targets": int(self.is_target.sum()),
            "impostors": int((~self.is_target).sum()),
        }


def _to_error_rates(
    false_reject_counts: np.ndarray, true_reject_counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the false reject and false accept rates, from counts whose last threshold rejects all trials."""
    return false_reject_counts / false_reject_counts[-1], 1 - true_reject_counts / true_reject_counts[-1]


def _interpolate_eer(false_reject_rates: np.ndarray, false_accept_rates: np.ndarray) -> float:
    return 100 * float(np.interp(0, false_reject_rates - false_accept_rates, false_reject_rates))


def compute_threshold(impostor_scores: np.ndarray, false_accept_rate: float) -> float:
    """Return the lowest threshold exceeded by at most a `false_accept_rate` of `impostor_scores`."""
    return float(np.quantile(impostor_scores, 1 - false_accept_rate, method="inverted_cdf"))


def render_det_plots(panels: Mapping[str, Mapping[str, TrialScores]], column_count: int) -> bytes:
    """Return a PNG of DET plots in `column_count` columns. `panels` holds trials by title, then by system."""
    row_count = -(-len(panels) // column_count)
    figure = Figure(figsize=(3.8 * column_count, 3.9 * row_count), layout="constrained")
    ticks_percent = np.array([0.1, 0.5, 1, 2, 5, 10, 20, 40])
    tick_positions, tick_labels = ndtri(ticks_percent / 100), [f"{tick:g}" for tick in ticks_percent]
    limits = ndtri([0.0005, 0.5])
    for panel_number, (title, trials_by_system) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(row_count, column_count, panel_number)
        axes.plot(limits, limits, ":", color="grey", linewidth=0.8)
        for system_name, trials in trials_by_system.items():
            reject_probits, accept_probits = ndtri(np.clip(trials.compute_error_rates(), 1e-6, 1 - 1e-6))
            label = f"{system_name}: EER {trials.compute_eer():.2f}%"
            axes.plot(accept_probits, reject_probits, label=label, linewidth=1.3)
        axes.set_xticks(tick_positions, tick_labels)
        axes.set_yticks(tick_positions, tick_labels)
        axes.set(xlim=limits, ylim=limits, title=title, xlabel="false accepts, %", ylabel="false rejects, %")
        axes.set_aspect("equal")
        axes.grid(alpha=0.3)
        axes.legend(fontsize=8)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return png.getvalue()
