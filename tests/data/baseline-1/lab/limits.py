"""Limits.

>>> 1
1
"""

LIMIT = {}["limit"]
