"""Decoding, normalization and numbers. The client may import this package."""
