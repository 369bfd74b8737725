import numpy as np
from framing import frame


def test_a_short_signal_has_no_frame():
    assert frame(np.zeros(2), 3).shape == (0, 3)
