"""The evaluation on turns whose labels are free text, and whose answers a reviewer judges."""
