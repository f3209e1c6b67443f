"""System checks. `setup` runs at every start, and `deploy` under `check --deploy`."""
