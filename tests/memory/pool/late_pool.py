"""Starts CUDA, and then loads the stand-in pool that the script's first argument names."""

import ctypes
import sys

cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
pool = ctypes.CDLL(sys.argv[1])
pool.tensor_make.restype = ctypes.c_void_p
pool.tensor_free.argtypes = ctypes.c_void_p, ctypes.c_ssize_t
