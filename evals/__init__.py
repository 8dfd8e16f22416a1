"""Accuracy evaluations of models and of the answer verifier."""
