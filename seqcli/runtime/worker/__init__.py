"""The child's side: imports, examples and probes, all confined."""
