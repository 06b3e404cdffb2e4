"""Synchronisation points from video."""

import av
import numpy as np
import pytest
import torch
from phrases import synthesize_phrase
from recordings import write_audio, write_video

import ebd
from ebd.schmm.utterances import read_utterances
from ebd.schmm.video_sync import assign_sync_times, compute_entry_weights, find_sync_points

PAPER_SETTINGS = ebd.Settings(system=ebd.Paper())


def write_recording(directory, step_frame_indices):
    """Write speech from 0.2 s on, with 25 fps video whose brightness steps at `step_frame_indices`."""
    grey_levels = 40 + 30 * np.searchsorted(step_frame_indices, np.arange(45), side="right")
    frames = [np.full((64, 64, 3), level, np.uint8) for level in grey_levels]
    video_path = write_video(directory / "video.mkv", frames)
    audio_path = write_audio(directory / "audio.wav", synthesize_phrase("aeiouaei", 0, 0))
    path = directory / "recording.mkv"
    with av.open(video_path) as video, av.open(audio_path) as audio, av.open(path, "w") as output:
        streams = [output.add_stream_from_template(source.streams[0]) for source in (video, audio)]
        for source, stream in zip((video, audio), streams, strict=True):
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = stream
                output.mux(packet)
    return path


def test_sync_points_are_the_local_maxima_within_the_speech_span():
    times_seconds, differences = np.arange(50) * 0.04, np.full(50, 0.5)
    differences[[2, 15, 16, 30, 48]] = 5, 3, 4, 2, 5
    sync_points = find_sync_points(times_seconds, differences, start_seconds=0.4, end_seconds=1.6)
    assert sync_points.tolist() == pytest.approx([0.2, 2 / 3])


def test_each_point_constrains_only_its_nearest_boundary():
    boundaries = torch.tensor([[[0, 20, 40, 60, 80, 100]]])
    sync_points = torch.tensor([[[0.17, 0.21, 0.75, -1.0]]])
    assert assign_sync_times(sync_points, boundaries)[0].tolist() == pytest.approx([-1, 0.21, -1, -1, 0.75])


def test_constrained_state_is_entered_only_within_the_tolerance():
    weights = compute_entry_weights(torch.tensor([-1.0, 0.5]), torch.tensor(40), 40, tolerance=0.11)
    assert (weights[0] == 0).all()
    assert (weights[1] == 0).nonzero().flatten().tolist() == list(range(16, 25))


def test_enrolment_uses_video_by_default(tmp_path):
    path = write_recording(tmp_path, [15, 28])
    [utterance] = read_utterances([path], torch.device("cpu"), use_video=True)
    times_seconds = 0.2 + utterance.sync_points * utterance.frame_count / 100
    assert times_seconds.tolist() == pytest.approx([14.5 / 25, 27.5 / 25], abs=0.03)
    assert ebd.enrol(path, settings=PAPER_SETTINGS).sync_point_count == 2
    assert ebd.enrol(path, settings=ebd.Settings(system=ebd.Paper(video=False))).sync_point_count == 0


def test_still_video_gives_no_sync_points(tmp_path):
    assert ebd.enrol(write_recording(tmp_path, []), settings=PAPER_SETTINGS).sync_point_count == 0
