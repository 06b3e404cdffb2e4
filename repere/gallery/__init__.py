"""The enrolment database: voice and face samples of named people."""
