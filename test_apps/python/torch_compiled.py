"""torch.compile fuses statements, so their kernels belong to the compiled function as a whole."""

import torch


@torch.compile  # expect: torch.compile (kernels>4) as compiled
def activate(x):
    y = torch.sin(x)
    return y * y + 1


x = torch.ones(1 << 16, device="cuda", requires_grad=True)  # expect: torch.ones (kernels=1)
for _ in range(5):
    y = activate(x)  # expect: torch.compile (optional) as compiling
    loss = y.sum()  # expect: torch.sum (kernels=5)
    loss.backward()  # expect: * (several) as backward
torch.cuda.synchronize()
