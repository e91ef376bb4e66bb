"""The stand-in CUDA through ctypes, which releases the GIL for each call."""

import ctypes
import os

cuda = ctypes.CDLL(os.environ["STANDIN_DRIVER"])
native = ctypes.CDLL(os.environ["STANDIN_LIBRARIES"] + "/libnative.so")
context, module = ctypes.c_void_p(), ctypes.c_void_p()
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == cuda.cuModuleLoadData(ctypes.byref(module), None) == 0

SHAPE = (1, 1, 1, 1, 1, 1, 0, None, None, None)


def kernel(name):
    """Also readies the calling thread for a launch."""
    function = ctypes.c_void_p()
    cuda.cuCtxSetCurrent(context)
    cuda.cuModuleGetFunction(ctypes.byref(function), module, name.encode())
    return function
