"""Probes: calls that no example makes, to put a docstring's claims about arrays to the test."""
