"""Partial shape inference on MXNet symbol files."""
