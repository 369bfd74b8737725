"""Putting calls and verdicts into the words of a finding."""
