"""A whole archive in one run. `run.py` has the steps, and docs/batch.md the reasons."""
