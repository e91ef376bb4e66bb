"""script.py LIBRARY: loads the stand-in pool after CUDA has started, and keeps one tensor."""

from late_pool import pool


class Tensor:
    def __init__(self):
        self.pool, self.size = pool, 2 << 20
        self.address = pool.tensor_make(self.size)  # a tensor

    def __del__(self):
        self.pool.tensor_free(self.address, self.size)


Tensor()
kept = Tensor()
