"""Finding the docstrings of each file, and collecting the evidence about them from the workers or the cache."""
