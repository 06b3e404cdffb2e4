"""The grouping of labelled frame ranges into speaker turns, which can overlap."""

import numpy as np

_MAX_INTERRUPTION_FRAMES = 50  # A turn continues over another speaker's speech for at most this long.
_MIN_TURN_FRAMES = 20
_START_PADDING_FRAMES, _END_PADDING_FRAMES = 10, 15  # Segmentation clips the first and the last phone.


def group_into_turns(labelled_ranges: np.ndarray, frame_count: int, max_pause_frames: int) -> np.ndarray:
    """Return the turns of `labelled_ranges` in time order; both are rows of (start frame, end frame, label).

    A turn continues over a silence shorter than `max_pause_frames`. The recording has `frame_count` frames.
    """
    is_speech = _make_frame_mask(labelled_ranges.tolist(), frame_count)
    max_gap_frames = max_pause_frames + _START_PADDING_FRAMES + _END_PADDING_FRAMES
    turns: list[list[int]] = []
    last_turns: dict[int, list[int]] = {}
    for start, end, label in sorted(labelled_ranges.tolist()):
        turn = last_turns.get(label)
        gap_frames = start - turn[1] if turn else 0
        if (
            turn
            and gap_frames < max_gap_frames
            and (gap_frames < _MAX_INTERRUPTION_FRAMES or not is_speech[turn[1] : start].any())
        ):
            turn[1] = end
        else:
            turns.append([start, end, label])
            last_turns[label] = turns[-1]
    turns = [turn for turn in turns if turn[1] - turn[0] >= _MIN_TURN_FRAMES]
    is_in_turn = _make_frame_mask(turns, frame_count)
    padded_turns = [
        (
            start - _measure_padding(is_in_turn[:start][::-1], _START_PADDING_FRAMES),
            end + _measure_padding(is_in_turn[end:], _END_PADDING_FRAMES),
            label,
        )
        for start, end, label in turns
    ]
    return np.array(padded_turns, int).reshape(-1, 3)


def _make_frame_mask(labelled_ranges: list[list[int]], frame_count: int) -> np.ndarray:
    mask = np.zeros(frame_count, bool)
    for start, end, _ in labelled_ranges:
        mask[start:end] = True
    return mask


def _measure_padding(is_in_turn: np.ndarray, max_frames: int) -> int:
    """Return up to `max_frames`, and at most half of the silence at the start of `is_in_turn`."""
    return int(np.append(is_in_turn[: 2 * max_frames], True).argmax()) // 2
