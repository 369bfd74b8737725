"""Watching the calls that a project's tests make, in a worker or in the user's own pytest."""
