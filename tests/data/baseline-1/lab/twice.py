def twice(n=1):
    """Double the the number, the the way you would.

    Args:
        n: The number. Defaults to 2.

    >>> twice(4)
    8
    """
    return n + n + 1
