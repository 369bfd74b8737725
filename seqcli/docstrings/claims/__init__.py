"""The shape claims of a docstring."""
