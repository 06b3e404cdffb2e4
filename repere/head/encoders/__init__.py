"""Neural face embeddings."""
