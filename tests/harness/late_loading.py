"""A library that is loaded once CUDA has started, on the stand-in."""

import sys

from harness.backend import FAKE_CUDA_LIB

SCRIPT = """
import ctypes, signal, sys
driver, context = ctypes.CDLL(sys.argv[1] + "/libcuda.so.1"), ctypes.c_void_p()
driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
driver.cuCtxSetCurrent(context)
driver.cuMemAlloc_v2(ctypes.byref(ctypes.c_void_p()), 1)
signal.alarm(20)
ctypes.CDLL(sys.argv[2])
print("loaded")
"""


def load_late(standin, library, folder):
    """Returns what the program printed under `attrib run`. An alarm ends it if loading hangs."""
    command = sys.executable, "-c", SCRIPT, FAKE_CUDA_LIB, library
    return standin.attrib("run", "-o", folder / "a.attrib", *command).stdout
