"""What `run` and `grad` share: commands generated from the operators' signatures and docstrings."""
