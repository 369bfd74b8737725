"""Source files: their text, their definitions, and where each character of a docstring stands."""
