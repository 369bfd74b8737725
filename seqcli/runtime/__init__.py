"""Running other people's code in contained workers, and recording what it does."""
