"""Speaker diarization: voice activity detection, embeddings, clustering and resegmentation."""
