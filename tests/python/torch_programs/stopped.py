"""Three steps, of which the second is taken while CUPTI is off."""

import switching
import torch

import launch_each_operator  # noqa: F401  isort: skip

x = torch.ones(4, requires_grad=True)
for then in (switching.stop, switching.start, print):
    y = x.tanh()  # forward
    torch.autograd.grad(y, x, x.detach())
    then()
