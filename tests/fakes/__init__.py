"""Fake model and service servers on loopback, and a pseudo-terminal driver, for tests and benchmarks."""
