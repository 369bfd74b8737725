"""The examples of a docstring or a page."""
