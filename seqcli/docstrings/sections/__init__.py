"""Sections and entries, with one reader for each dialect."""
