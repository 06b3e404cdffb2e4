"""Evaluate systems: `python evaluate.py experiment=NAME [key=value...]`. See docs/experiments.md."""

from avcore.training.runner import main

if __name__ == "__main__":
    main()
