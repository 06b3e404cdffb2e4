"""From media files to results: analysis, naming and enrolment."""
