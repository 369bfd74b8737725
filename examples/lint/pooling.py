"""Pool padded sequences. One docstring here is wrong on purpose."""

import numpy as np


def mean_over_time(x, lengths):
    """Average the valid steps of each sequence.

    Parameters
    ----------
    x : ndarray of shape (T, N, C)
        Padded sequences, with time first.
    lengths : ndarray of shape (N,)
        The number of valid steps in each.

    Returns
    -------
    ndarray of shape (C, N)
        The means.

    Examples
    --------
    >>> mean_over_time(np.ones((3, 2, 2)), np.array([3, 1])).shape
    (2, 2)
    """
    valid = np.arange(len(x))[:, None] < lengths
    return (x * valid[..., None]).sum(axis=0) / lengths[:, None]


def differences(x):
    """Return the change from each step to the next.

    Parameters
    ----------
    x : ndarray of shape (T, N, C)
        Sequences, with time first.

    Returns
    -------
    ndarray of shape (T - 1, N, C)
    """
    return x[1:] - x[:-1]
