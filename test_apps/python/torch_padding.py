"""torch_padding.py VOCABULARY: trains a model whose last layer has that many outputs."""

import sys

import torch
from torch import nn

WIDTH, TOKENS = 768, 4096

body = nn.Linear(WIDTH, WIDTH, device="cuda", dtype=torch.bfloat16)
head = nn.Linear(WIDTH, int(sys.argv[1]), bias=False, device="cuda", dtype=torch.bfloat16)
x = torch.randn(TOKENS, WIDTH, device="cuda", dtype=torch.bfloat16)
for _ in range(16):
    hidden = body(x)
    logits = head(hidden)  # expect: * (several) as head
    logits.square().mean().backward()
    torch.cuda.synchronize()
