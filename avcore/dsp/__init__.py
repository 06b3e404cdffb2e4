"""Signal processing over padded batches."""
