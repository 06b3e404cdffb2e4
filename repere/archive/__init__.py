"""The output directory: results, and the state that lets them be corrected, searched and erased."""
