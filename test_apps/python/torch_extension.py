"""In the user's own C++ the site is the C++ line, and the Python line is its caller."""

import ctypes
import sys

import torch

extension = ctypes.CDLL(sys.argv[1])
x = torch.empty(32, device="cuda")
for _ in range(3):
    extension.launch_halve(ctypes.c_void_p(x.data_ptr()), len(x))
torch.cuda.synchronize()
