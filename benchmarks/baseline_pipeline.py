"""The speed baseline: OCR on one frame per second, faces on two, and a full transcript, without fusion.

python benchmarks/baseline_pipeline.py VIDEO [--twins]
"""

import argparse
from functools import partial
from pathlib import Path
from unittest import mock

import av
import numpy as np
import torch
from facenet_pytorch import MTCNN
from transformers import logging, pipeline

from avcore.dsp.constants import SAMPLE_RATE_HZ
from avcore.media.decoder import Media
from repere.core.geometry import Box
from repere.head.face import Face
from repere.head.options import FaceEmbedding
from repere.pipeline.models import ModelRegistry
from repere.settings import Settings

ASR_WINDOW_SAMPLES = 30 * SAMPLE_RATE_HZ  # Whisper's input length
FACE_RATE_HZ = 2  # OCR runs on every second one of these frames


def process_audio(video: Path) -> None:
    """Run diarization, ASR and NER on the whole audio track of `video`."""
    settings = Settings(device="cpu")
    samples = np.concatenate(list(Media.open(video).iter_audio()))
    ModelRegistry(settings).diarizer.diarize(lambda: [samples])
    transcribe_audio = pipeline("automatic-speech-recognition", settings.spoken.model, device="cpu")
    tag_entities = pipeline("token-classification", settings.written.ner, device="cpu")
    for start in range(0, len(samples), ASR_WINDOW_SAMPLES):
        window = samples[start : start + ASR_WINDOW_SAMPLES]
        tag_entities(transcribe_audio(window, generate_kwargs={"num_beams": 1})["text"])


def process_frames(video: Path, use_twins: bool) -> None:
    """Run face detection, face embedding and OCR on `video`; `use_twins` selects EasyOCR and FaceNet."""
    # Imported here, after avcore has disabled onnxruntime's telemetry.
    if use_twins:
        import easyocr

        read_text = easyocr.Reader(["en"], gpu=False, verbose=False).readtext
    else:
        from rapidocr import RapidOCR

        read_text = RapidOCR(params={"Global.log_level": "error", "Global.use_cls": False})
    # The MTCNN weights inside facenet-pytorch are in a legacy format that needs the full unpickler.
    with mock.patch("torch.load", partial(torch.load, weights_only=False)):
        detector = MTCNN(keep_all=True, min_face_size=40)
    encoder = FaceEmbedding(network="facenet" if use_twins else "dlib").build_encoder("cpu")
    processed_count = 0
    with av.open(video) as container, torch.no_grad():
        for frame in container.decode(video=0):
            if frame.time < processed_count / FACE_RATE_HZ:
                continue
            rgb = frame.to_ndarray(format="rgb24")
            boxes, _, landmark_sets = detector.detect(rgb, landmarks=True)
            if boxes is not None:
                faces = [
                    Face(Box(*box), landmarks.astype(float), 1)
                    for box, landmarks in zip(boxes, landmark_sets, strict=True)
                ]
                encoder.encode_faces(faces, rgb)
            if processed_count % 2 == 0:
                read_text(frame.to_ndarray(format="bgr24"))
            processed_count += 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--twins", action="store_true", help="use EasyOCR and FaceNet")
    arguments = parser.parse_args()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    process_audio(arguments.video)
    process_frames(arguments.video, arguments.twins)
