"""Training the extraction model. `python -m kg_build.training --help` is the command."""
