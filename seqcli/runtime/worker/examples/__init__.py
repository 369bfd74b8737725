"""Running examples through Sphinx's doctest builder, and judging their output."""
