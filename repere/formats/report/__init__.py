"""The HTML report of a result, and the index page of an output directory."""
