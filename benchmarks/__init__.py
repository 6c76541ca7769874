"""Each heavy operation beside its fastest peer. Run `python -m benchmarks --help`."""
