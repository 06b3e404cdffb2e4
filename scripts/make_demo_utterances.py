"""Generate the synthetic utterances of `ebd demo` with Piper's voices (MIT).

pip install -e ".[clip]" && python scripts/make_demo_utterances.py
"""

from pathlib import Path

import av
import numpy as np
from make_demo_clip import SAMPLE_RATE_HZ, synthesize_speech

OUTPUT_DIRECTORY = Path(__file__).parent.parent / "ebd/demo"
CLIENT_VOICE, IMPOSTOR_VOICE = "en_US/ljspeech/medium", "en_GB/cori/high"
PASS_PHRASE = "Seven yellow lanterns guard the harbour."
# The voice and the text, by file stem. Piper samples new noise on each call, so all utterances differ.
UTTERANCES = {
    "enrol_1": (CLIENT_VOICE, PASS_PHRASE),
    "enrol_2": (CLIENT_VOICE, PASS_PHRASE),
    "owner": (CLIENT_VOICE, PASS_PHRASE),
    "impostor": (IMPOSTOR_VOICE, PASS_PHRASE),
    "wrong_phrase": (CLIENT_VOICE, "Please bring me a cup of coffee today."),
}


def write_opus(path: Path, samples: np.ndarray) -> None:
    """Encode the mono `samples`, at SAMPLE_RATE_HZ, to `path`."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libopus", SAMPLE_RATE_HZ, layout="mono", bit_rate=32_000)
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE_HZ, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


def main() -> None:
    """Write each of UTTERANCES to OUTPUT_DIRECTORY."""
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    for stem, (voice, text) in UTTERANCES.items():
        write_opus(OUTPUT_DIRECTORY / f"{stem}.opus", synthesize_speech(voice, text))


if __name__ == "__main__":
    main()
