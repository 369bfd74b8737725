"""A package with faults, and the baseline that seqcli wrote for it in version 1 of the format."""
