"""A synthetic pass-phrase corpus: a phrase is a vowel sequence, and a speaker a pitch and a vocal tract."""

import itertools

import numpy as np
from recordings import write_audio
from scipy.signal import lfilter

SAMPLE_RATE_HZ = 16_000
FORMANTS_HZ = {"a": (730, 1090), "e": (530, 1840), "i": (270, 2290), "o": (570, 840), "u": (300, 870)}


def synthesize_phrase(vowels, speaker, seed):
    """Return the samples of `vowels` in the voice of `speaker`. `seed` sets the durations and the noise."""
    rng, speaker_rng = np.random.default_rng(seed), np.random.default_rng([speaker, 1])
    pitch_period_samples = speaker_rng.integers(70, 170)
    formant_scale, third_formant_hz = speaker_rng.uniform(0.8, 1.25), speaker_rng.uniform(2600, 5000)
    segments = []
    for vowel in vowels:
        length = round(SAMPLE_RATE_HZ * rng.uniform(0.13, 0.19))
        signal = (np.arange(length) % pitch_period_samples == 0) + 0.02 * rng.standard_normal(length)
        for formant_hz in (*np.multiply(FORMANTS_HZ[vowel], formant_scale), third_formant_hz):
            resonator = [1, -2 * 0.97 * np.cos(2 * np.pi * formant_hz / SAMPLE_RATE_HZ), 0.97**2]
            signal = lfilter([1], resonator, signal)
        segments.append(0.3 * signal / np.abs(signal).max())
    samples = np.pad(np.concatenate(segments), SAMPLE_RATE_HZ // 5)
    return samples + 1e-4 * rng.standard_normal(len(samples))


def write_corpus(directory, speaker_count=6):
    """Write three sessions of four phrases for each speaker to `directory`, and return the manifest path."""
    rows = ["path,speaker,group,session,phrase,kind"]
    utterances = itertools.product(range(speaker_count), range(3), ["aeiou", "uoiea", "iaueo", "aoeuiaoeui"])
    for seed, (speaker, session, phrase) in enumerate(utterances):
        file_name = f"{speaker}-{session}-{phrase}.wav"
        write_audio(directory / file_name, synthesize_phrase(phrase, speaker, seed))
        kind = "long" if len(phrase) > 5 else "short"
        rows.append(f"{file_name},s{speaker},{'AB'[speaker % 2]},{session},{phrase},{kind}")
    (directory / "manifest.csv").write_text("\n".join(rows))
    return directory / "manifest.csv"
