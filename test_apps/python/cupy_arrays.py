"""CuPy's functions, operators and hand-written kernels."""

import cupy

shift = cupy.RawKernel('extern "C" __global__ void shift(float *x) { x[threadIdx.x]++; }', "shift")

x = cupy.ones((256, 256), dtype=cupy.float32)  # expect: cupy.ones (kernels=1)
for _ in range(3):
    y = x + x  # expect: cupy.ndarray.__add__ (kernels=3)
    y = cupy.sin(y)  # expect: cupy.sin (kernels=3)
    z = y @ x  # expect: cupy.ndarray.__matmul__ (kernels>2)
    shift((1,), (32,), (z,))  # expect: shift (kernels=3)
    rows = cupy.sum(z, axis=0)  # expect: cupy.sum (kernels>2)
print(cupy.asnumpy(rows)[0])  # expect: cupy.asnumpy (copies=1)
