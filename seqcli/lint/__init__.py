"""From targets to findings."""
