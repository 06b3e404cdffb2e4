"""Generate the demo's synthetic news clip, and the reference timelines that the tests compare with.

    pip install -e ".[clip]" && python scripts/make_demo_clip.py

The portraits (NASA, US Navy) and the rocket (SpaceX) are public-domain samples of scikit-image and
matplotlib. The voices are Piper's (MIT). Every name and sentence is invented, and is unrelated to the people
in the portraits.
"""

import avcore  # noqa: F401 (disables the telemetry of onnxruntime, which piper imports)

# isort: split

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import matplotlib.cbook
import numpy as np
import skimage.data
from huggingface_hub import hf_hub_download
from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageDraw, ImageFont
from piper import PiperVoice
from scipy.ndimage import gaussian_filter1d
from scipy.signal import resample_poly

from repere.head.detection import FaceDetector

CLIP_PATH = Path(__file__).parent.parent / "repere/demo/synthetic_news.mp4"
REFERENCE_PATH = Path(__file__).parent.parent / "tests/data/synthetic_news.repere"

WIDTH_PIXELS, HEIGHT_PIXELS, FRAME_RATE_HZ, SAMPLE_RATE_HZ = 768, 432, 25, 16_000
PORTRAIT_SIDE_PIXELS, PORTRAIT_TOP_PIXELS = 260, 50
MAX_MOUTH_OPENING_PIXELS = 8
SPEECH_PADDING_SECONDS = 0.2  # silence at each end of a shot
CAPTION_MARGIN_SECONDS = 0.4  # time without a caption at each end of a shot
NAVY, WHITE, AMBER, MOUTH_COLOUR = (18, 36, 84), (255, 255, 255), (255, 196, 60), (50, 18, 20)
HOST, GUEST, REPORTER = "Nora_Whitfield", "Inès_de_Varenne", "Unknown_1"
VOICES = {HOST: "en_US/ljspeech/medium", GUEST: "en_GB/cori/high", REPORTER: "en_US/john/medium"}
TICKER_TEXT = "Every name here is invented   •   Martin Oakley wins chess final   •   " * 6


@dataclass(frozen=True)
class Shot:
    """The content of one shot. Its duration is that of its audio."""

    visible_people: tuple[str, ...] = ()  # from left to right
    speaker: str | None = None  # None plays the jingle
    text: str = ""
    caption_lines: tuple[str, ...] = ()
    captioned_person: str | None = None


SHOTS = [
    Shot(caption_lines=("The Synthetic News",)),
    Shot(
        (HOST,),
        HOST,
        "Good evening, and welcome to a news programme in which nothing at all is real.",
        ("Nora Whitfield", "Presenter"),
        HOST,
    ),
    Shot(
        (),
        REPORTER,
        "The rocket stood ready this morning, after an inquiry that lasted nearly a year.",
        ("INQUIRY CLEARS VICTOR HALLOWAY",),
    ),
    Shot(
        (HOST, GUEST),
        GUEST,
        "We tested every valve twice, and I am confident that it will fly on Thursday.",
        ("Dr. Inès de VARENNE", "Flight engineer"),
        GUEST,
    ),
    Shot((HOST,), GUEST, "The only thing that we cannot test in advance is the weather."),
    Shot((HOST, GUEST), HOST, "Thank you very much. That is all from us tonight, so good night."),
]


class AnimatedPortrait:
    """The face in an RGB `photograph`, with a jaw that is animated by warping."""

    def __init__(self, photograph: np.ndarray) -> None:
        detector = FaceDetector(0.1, "cpu")
        self.image = detector.detect_faces(photograph)[0].crop(photograph, PORTRAIT_SIDE_PIXELS, margin=0.5)
        left_corner, right_corner = detector.detect_faces(self.image)[0].landmarks[3:]
        mouth_x, mouth_y = (left_corner + right_corner) / 2
        mouth_width = right_corner[0] - left_corner[0]
        self.columns, self.rows = np.meshgrid(*[np.arange(PORTRAIT_SIDE_PIXELS, dtype=np.float32)] * 2)
        x_offsets, self.y_offsets = self.columns - mouth_x, self.rows - mouth_y
        self.is_below_mouth = self.y_offsets > 0
        jaw_profile = np.exp(-((x_offsets / mouth_width) ** 2) - (self.y_offsets / (1.6 * mouth_width)) ** 2)
        self.jaw_weights = jaw_profile * self.is_below_mouth
        self.lip_weights = np.clip(1 - (x_offsets / (0.5 * mouth_width)) ** 2, 0, 1)

    def render_image(self, opening_pixels: float) -> np.ndarray:
        """Return the RGB portrait with its mouth opened by `opening_pixels`."""
        source_rows = (self.rows - opening_pixels * self.jaw_weights).astype(np.float32)
        image = cv2.remap(self.image, self.columns, source_rows, cv2.INTER_LINEAR)
        mouth_alpha = np.clip(opening_pixels * self.lip_weights - self.y_offsets, 0, 1) * self.is_below_mouth
        mouth_alpha = mouth_alpha[..., None]
        return (image * (1 - mouth_alpha) + mouth_alpha * np.array(MOUTH_COLOUR)).astype(np.uint8)


def synthesize_speech(voice: str, text: str) -> np.ndarray:
    """Return `text` spoken by Piper's `voice` (locale/name/quality), at SAMPLE_RATE_HZ and padded."""
    model_file = f"en/{voice}/{voice.replace('/', '-')}.onnx"
    model_path, config_path = (
        hf_hub_download("rhasspy/piper-voices", file_name) for file_name in (model_file, f"{model_file}.json")
    )
    chunks = list(PiperVoice.load(model_path, config_path).synthesize(text))
    samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
    samples = resample_poly(samples, SAMPLE_RATE_HZ, chunks[0].sample_rate)
    return np.pad(0.5 * samples, round(SPEECH_PADDING_SECONDS * SAMPLE_RATE_HZ))


def synthesize_jingle() -> np.ndarray:
    """Return a C major arpeggio of four decaying notes, 2 s in all."""
    seconds = np.arange(SAMPLE_RATE_HZ // 2) / SAMPLE_RATE_HZ
    envelope = 0.1 * np.exp(-4 * seconds)
    notes = [
        envelope * sum(np.sin(2 * np.pi * pitch_hz * harmonic * seconds) / harmonic for harmonic in (1, 2, 3))
        for pitch_hz in (262, 330, 392, 523)
    ]
    return np.concatenate(notes)


def load_font(size_pixels: int) -> ImageFont.FreeTypeFont:
    """Return matplotlib's DejaVu Sans Bold at `size_pixels`."""
    return ImageFont.truetype(findfont(FontProperties(family="DejaVu Sans", weight="bold")), size_pixels)


def draw_overlays(rgb: np.ndarray, caption_lines: tuple[str, ...], time_seconds: float) -> np.ndarray:
    """Return `rgb` with the logo, the ticker scrolled to `time_seconds`, and up to two `caption_lines`."""
    image = Image.fromarray(rgb)
    draw = ImageDraw.Draw(image)
    draw.rectangle((WIDTH_PIXELS - 150, 8, WIDTH_PIXELS - 8, 34), fill=AMBER)
    draw.text((WIDTH_PIXELS - 79, 21), "SYNTHETIC", NAVY, load_font(18), anchor="mm")
    draw.rectangle((0, HEIGHT_PIXELS - 26, WIDTH_PIXELS, HEIGHT_PIXELS), fill=NAVY)
    draw.text((20 - round(75 * time_seconds), HEIGHT_PIXELS - 22), TICKER_TEXT, WHITE, load_font(15))
    styled_lines = list(zip(caption_lines, (load_font(24), load_font(16)), strict=False))
    if styled_lines:
        right = 72 + max(font.getlength(text) for text, font in styled_lines)
        draw.rectangle((48, 330, right, 346 + 22 * len(styled_lines)), fill=WHITE)
    for line_index, (text, font) in enumerate(styled_lines):
        draw.text((60, 334 + 31 * line_index), text, NAVY, font)
    return np.asarray(image)


def render_shot(
    shot: Shot,
    loudness: np.ndarray,
    start_frame: int,
    background: np.ndarray,
    portraits: dict[str, AnimatedPortrait],
) -> Iterator[np.ndarray]:
    """Yield an RGB frame of `shot` for each entry of `loudness`, which drives the speaker's mouth.

    `start_frame` is the index of the shot's first frame in the clip.
    """
    frame_count, margin_frames = len(loudness), CAPTION_MARGIN_SECONDS * FRAME_RATE_HZ
    portrait_rows = slice(PORTRAIT_TOP_PIXELS, PORTRAIT_TOP_PIXELS + PORTRAIT_SIDE_PIXELS)
    for frame_index in range(frame_count):
        rgb = background.copy()
        opening_pixels = MAX_MOUTH_OPENING_PIXELS * loudness[frame_index] / loudness.max()
        for position, person in enumerate(shot.visible_people):
            centre_x = WIDTH_PIXELS * (2 * position + 1) // (2 * len(shot.visible_people))
            left = centre_x - PORTRAIT_SIDE_PIXELS // 2
            portrait = portraits[person].render_image(opening_pixels * (person == shot.speaker))
            rgb[portrait_rows, left : left + PORTRAIT_SIDE_PIXELS] = portrait
        has_caption = margin_frames <= frame_index < frame_count - margin_frames
        time_seconds = (start_frame + frame_index) / FRAME_RATE_HZ
        yield draw_overlays(rgb, shot.caption_lines if has_caption else (), time_seconds)


def format_reference(shot: Shot, start_seconds: float, end_seconds: float) -> str:
    """Return the .repere lines of `shot`, which lasts from `start_seconds` to `end_seconds`."""
    annotations: list[tuple[str, str | None, float]] = [("head", person, 0) for person in shot.visible_people]
    annotations.append(("speaker", shot.speaker, SPEECH_PADDING_SECONDS))
    annotations.append(("written", shot.captioned_person, CAPTION_MARGIN_SECONDS))
    return "".join(
        f"synthetic_news {start_seconds + margin:.2f} {end_seconds - margin:.2f} {modality} {label}\n"
        for modality, label, margin in annotations
        if label
    )


def main() -> None:
    """Write the clip to CLIP_PATH and its reference timelines to REFERENCE_PATH."""
    with matplotlib.cbook.get_sample_data("grace_hopper.jpg") as file:
        photographs = {HOST: skimage.data.astronaut(), GUEST: np.array(Image.open(file))}
    portraits = {person: AnimatedPortrait(photograph) for person, photograph in photographs.items()}
    rocket_image = cv2.resize(
        skimage.data.rocket(), (WIDTH_PIXELS, HEIGHT_PIXELS), interpolation=cv2.INTER_AREA
    )
    studio_image = cv2.GaussianBlur(rocket_image, (0, 0), 25)
    reference_text, shot_waveforms, start_frame = "", [], 0
    with av.open(CLIP_PATH, "w", options={"movflags": "faststart"}) as container:
        container.metadata["comment"] = (
            "Synthetic: public-domain portraits, synthetic voices, invented names."
        )
        video_stream = container.add_stream(
            "libx264",
            FRAME_RATE_HZ,
            width=WIDTH_PIXELS,
            height=HEIGHT_PIXELS,
            options={"crf": "24", "preset": "slow"},
        )
        audio_stream = container.add_stream("aac", SAMPLE_RATE_HZ, layout="mono", bit_rate=40_000)
        for shot in SHOTS:
            samples = (
                synthesize_speech(VOICES[shot.speaker], shot.text) if shot.speaker else synthesize_jingle()
            )
            frame_count = len(samples) * FRAME_RATE_HZ // SAMPLE_RATE_HZ
            samples = samples[: frame_count * SAMPLE_RATE_HZ // FRAME_RATE_HZ]
            shot_waveforms.append(samples)
            loudness = gaussian_filter1d(samples.reshape(frame_count, -1).std(axis=1), 0.6)
            background = studio_image if shot.visible_people else rocket_image
            for rgb in render_shot(shot, loudness, start_frame, background, portraits):
                container.mux(video_stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
            end_frame = start_frame + frame_count
            reference_text += format_reference(shot, start_frame / FRAME_RATE_HZ, end_frame / FRAME_RATE_HZ)
            start_frame = end_frame
        waveform = np.concatenate(shot_waveforms).astype(np.float32)
        audio_frame = av.AudioFrame.from_ndarray(waveform[None], "fltp", "mono")
        audio_frame.sample_rate, audio_frame.pts = SAMPLE_RATE_HZ, 0
        container.mux(
            [*video_stream.encode(None), *audio_stream.encode(audio_frame), *audio_stream.encode(None)]
        )
    REFERENCE_PATH.write_text(reference_text, encoding="utf-8")


if __name__ == "__main__":
    main()
