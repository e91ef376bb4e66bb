"""Kernels written in Python for Triton."""

import torch
import triton
import triton.language as tl


@triton.jit
def double(values, BLOCK: tl.constexpr):
    at = values + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(at, tl.load(at) * 2)


values = torch.ones(1 << 16, device="cuda")  # expect: torch.ones (kernels=1)
for _ in range(3):
    double[(64,)](values, BLOCK=1024)  # expect: double (kernels=3)
double[(256,)](values, BLOCK=256)  # expect: double (kernels=1)
torch.cuda.synchronize()
