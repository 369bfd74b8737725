"""What rules read from the code around a docstring."""
