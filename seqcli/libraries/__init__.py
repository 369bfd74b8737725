"""What is particular to each array library. None of them is imported here."""
