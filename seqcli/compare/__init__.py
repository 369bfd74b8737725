"""Compare arrays, and name the cause of a difference."""
