"""Face diarization: shots, face detection, tracking, jaw motion, embeddings and clustering."""
