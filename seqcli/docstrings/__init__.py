"""From source text to sections, claims and examples. Standard library only."""
