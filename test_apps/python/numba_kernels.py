"""Kernels written in Python for Numba."""

import numpy
from numba import cuda

# Some releases of Numba's CUDA target need this alias, which NumPy 2.5 removed.
vars(numpy).setdefault("row_stack", numpy.vstack)


@cuda.jit
def double(values):
    values[cuda.grid(1)] *= 2


@cuda.jit
def increment(values):
    values[cuda.grid(1)] += 1


values = cuda.to_device(numpy.ones(1 << 16))  # expect: numba.cuda.to_device (copies=1)
for _ in range(3):
    double[256, 256](values)  # expect: double (kernels=3)
    increment[256, 256](values)  # expect: increment (kernels=3)
double[256, 256](values)  # expect: double (kernels=1)
print(values.copy_to_host()[0])  # expect: * (copies=1)
