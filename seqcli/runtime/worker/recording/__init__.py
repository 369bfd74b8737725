"""Writing down the calls that examples and probes make."""
