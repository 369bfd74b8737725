"""Shapes as docstrings write them, and their unification with real sizes. Standard library only."""
