"""From paths and dotted names to the files and objects to lint."""
