"""stopped.py LIBRARY: makes and frees tensors around two stops."""

import switching
from late_pool import pool

MIB = 1 << 20

pool.tensor_make(2 * MIB)  # kept from before
place = pool.tensor_make(3 * MIB)
for _ in range(2):
    switching.stop()
    pool.tensor_make(4 * MIB)
    for _ in range(100):
        pool.tensor_free(place, 3 * MIB)
        pool.tensor_free(place, -3 * MIB)  # which makes one there
    pool.tensor_free(place, 3 * MIB)
    switching.start()
    pool.tensor_free(place, -3 * MIB)  # made after a start
