"""Rewriting docstrings."""
