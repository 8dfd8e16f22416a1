"""The guided strategy: the model only plans calls. Code validates and runs them, and formats the answer."""
