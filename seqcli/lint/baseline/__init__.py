"""What a project already knows, so that only news fail a run."""
