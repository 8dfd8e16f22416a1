"""Timing benchmarks, run with `python -m benchmarks`. Linux only."""
