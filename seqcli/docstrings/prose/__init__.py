"""What prose says of defaults, choices, dtypes, layouts and sizes."""
