"""Shapes outside the usual entries. A comment gives the statuses, and the error, that its line must get."""

MODULE = '''
    import numpy as np


    def turn(codes):
        """For codes of shape (N, S),  # verified
        it returns scores of shape (N, S, 3).  # contradicted SHP101
        """
        return np.stack([codes] * 3, axis=1)


    def flatten(codes):
        """Given codes of shape (N, S),  # verified
        this function returns rows of shape (N, S).  # disputed
        """
        return codes.ravel()


    def other(x):
        """Unlike turn, which returns an array of shape (N, S, 3), this keeps two axes.  # unchecked

        Args:
            x: Array of shape (N, S).  # verified
        """
        return x


    def one_case(x):
        """In training, it returns an array of shape (S, N).  # unchecked

        Args:
            x: Array of shape (N, S).  # verified
        """
        return x


    def channels_last(image):
        """Move the channels.

        Args:
            image: An image in CHW format.  # verified

        Returns:
            An image in WHC format.  # contradicted SHP101
        """
        return image.transpose(1, 2, 0)


    def batch_of_one(image, colours):
        """Add a batch.

        Args:
            image: An image in CHW format.  # verified
            colours: An array in LCH format.

        Returns:
            The images, in CHW format.  # disputed
        """
        return image[None]


    def column_sums(x, codes=None):
        """Add up.

        Parameters
        ----------
        x : ndarray[n, d]  # verified
        codes : ndarray[int]

        Returns
        -------
        ndarray[n]  # contradicted SHP101
        """
        return x.sum(axis=0)


    def extremes(x: np.ndarray):
        """Returns the 3-tuple (low, high, width)."""  # contradicted SHP103
        return x.min(), x.max()


    def ends(x: np.ndarray):
        """Returns the 2-tuple (low, high)."""  # verified
        return x.min(), x.max()


    def perhaps(x: np.ndarray):
        """If all is well, returns the 3-tuple (low, high, width)."""  # unchecked
        return x.min(), x.max()


    def ramp(n: int, dtype=None):
        """Count.

        Args:
            dtype: The type of the result. If None, float32.  # contradicted DTY101
        """
        return np.arange(n, dtype=dtype)


    def knots(rope):
        """Tie it.

        Returns:
            Array of shape <strands, see the table>.  # unchecked
        """
        return rope


    class Tally:
        """Count.

        As input to ``forward`` it takes:

        - ``preds`` (array): An array of shape ``(N, C)``  # verified

        As output to ``forward`` it gives:

        - ``sums`` (array): An array of shape ``(N,)``  # contradicted SHP101
        """

        def __call__(self, preds):
            return preds.sum(axis=0)


    class Widen:
        """Repeat it.

        Args:
            units: Positive integer, the width of the output.

        Output shape:
            2D tensor with shape `(rows, units)`.  # verified

        Input shape:
            1D tensor with shape `(rows,)`.  # verified
        """

        def __init__(self, units):
            self.ones = np.ones(units)

        def __call__(self, inputs):
            return np.outer(inputs, self.ones)


    class Turn:
        """Turn it.

        Input shape:
            2D tensor with shape `(rows, columns)`.  # verified

        Output shape: Same as input.  # contradicted SHP101
        """

        def __call__(self, inputs):
            return inputs.T


    class Pool:
        """Average over time.

        Args:
            data_format: string. "last" is for inputs with shape `(batch, steps, features)`.  # verified
            keepdims: Whether to keep the time axis.

        Call arguments:
            inputs: A 3D tensor.

        Input shape:

        - If `data_format="last"`:
            3D tensor with shape `(batch_size, steps, features)`.  # verified
        - If `data_format="first"`:
            3D tensor with shape `(batch_size, features, steps)`.

        Output shape:

        - If `keepdims=False`:
            2D tensor with shape `(batch_size, features)`.  # verified
        - If `keepdims=True`:
            - If `data_format="last"`:
                3D tensor with shape `(batch_size, 1, features)`.
            - If `data_format="first"`:
                3D tensor with shape `(batch_size, features, 1)`.

        Example:
            >>> y = Pool("first", keepdims=True)(np.ones((2, 3, 5)))
        """

        def __init__(self, data_format=None, keepdims=False):
            self.data_format, self.keepdims = data_format or "last", keepdims

        def __call__(self, inputs):
            return inputs.mean(axis=1 if self.data_format == "last" else 2, keepdims=self.keepdims)


    def split(boxes):
        """Take them apart.

        Args:
            boxes: Array of shape (n, 6).  # verified

        Returns:
            A tuple `(corners, kinds, scores, count)`, where `corners` has
            shape `(n, 4)` in `[x1, y1, x2, y2]` format, and `kinds` and `scores`  # verified
            have shape `(n, 1)`.  # contradicted SHP101

        Raises:
            ValueError: If `boxes` does not have shape `(n, 6)`.  # verified
            TypeError: If `boxes` is an array of shape `(n, 2, 3)`.  # unchecked
        """
        return boxes[:, :4], boxes[:, 4], boxes[:, 5], len(boxes)


    def halves(boxes):
        """Take them apart.

        Args:
            boxes: Array of shape (n, 6).  # verified

        Returns:
            A tuple `(left, right)` with shapes `(n, 2)` and  # verified
            `(4, n)`.  # contradicted SHP101
        """
        return boxes[:, :2], boxes[:, 2:]


    def ranks(a):
        """Count them.

        Args:
            a: Array of shape (..., M, N), or an object with a ``shape`` attribute.  # verified

        Returns:
            Array of shape ``a.shape[-2]``.  # contradicted SHP101
        """
        return np.linalg.matrix_rank(a)


    def total(x, data_format="last"):
        """Add up the steps.

        Args:
            x: Array of shape (batch, a, b).  # verified
            data_format: `"last"` corresponds to inputs with shape `(batch, steps, features)`,  # verified
                and `"first"` corresponds to inputs with shape `(batch, features)`.  # unchecked
        """
        return x.sum(axis=1 if data_format == "last" else 2)
'''


def test_each_reading_gets_its_status(unexpected_verdicts):
    assert unexpected_verdicts(MODULE) == []
