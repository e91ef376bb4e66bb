"""stopped.py LIBRARY: makes and frees tensors around two stops."""

import ctypes
import sys

import switching

MIB = 1 << 20
cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
pool = ctypes.CDLL(sys.argv[1])
pool.tensor_make.restype = ctypes.c_void_p
pool.tensor_free.argtypes = ctypes.c_void_p, ctypes.c_ssize_t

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
