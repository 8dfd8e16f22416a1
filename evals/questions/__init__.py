"""Labelled questions, and the scoring of answers to them."""
