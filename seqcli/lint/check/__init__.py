"""Applying the rules to each docstring, and placing their findings in the source."""
