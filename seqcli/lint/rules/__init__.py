"""One module per family of rules. Importing this package registers them all."""
