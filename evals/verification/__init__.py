"""The evaluation of the answer verifier on a model's answers and corrupted copies."""
