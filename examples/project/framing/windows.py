import numpy as np


def frame(signal, width):
    """Cut a signal into frames that do not overlap.

    Parameters
    ----------
    signal : ndarray of shape (n_samples,)
        The signal. Samples that do not fill a last frame are dropped.
    width : int
        The number of samples in a frame.

    Returns
    -------
    frames : ndarray of shape (n_samples // width, width)
        One frame in each row.

    Examples
    --------
    >>> frame(np.arange(7), 3)
    array([[0, 1, 2],
           [3, 4, 5]])
    """
    count = len(signal) // width
    return np.array(signal[: count * width]).reshape(count, width)


def energy(frames):
    """Compute the mean square of each frame.

    Parameters
    ----------
    frames : ndarray of shape (n_frames, width)
        One frame in each row.

    Returns
    -------
    energy : ndarray of shape (n_frames,)
        The energy of each frame.

    Examples
    --------
    >>> energy(frame(np.arange(7), 3))
    array([ 1.67, 16.67])
    """
    return np.mean(np.square(frames), axis=1)
