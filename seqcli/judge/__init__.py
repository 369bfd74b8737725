"""From a contract and calls to a verdict on each shape. It is pure, and reads no prose."""
