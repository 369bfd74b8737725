"""A report in each output format. Text that comes from a docstring stays text in all of them."""
