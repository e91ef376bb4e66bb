"""Other processes: `loader` feeds the GPU from forked workers, `fork` and `spawn` launch from
children, and `ranks` is for torchrun."""

import multiprocessing
import os
import sys

import torch


def work(launches):
    x = torch.empty(1024, device="cuda")
    for _ in range(launches):
        x.neg_()  # expect: torch.Tensor.neg_ (kernels=30 optional) as work
    torch.cuda.synchronize()


def load():
    torch.cuda.init()
    samples = torch.utils.data.TensorDataset(torch.ones(64, 256))
    loader = torch.utils.data.DataLoader(samples, batch_size=8, num_workers=2, pin_memory=True)
    for _ in range(2):
        for (batch,) in loader:
            batch = batch.to("cuda")  # expect: torch.Tensor.to (copies=16 optional) as upload
            batch.relu()  # expect: torch.relu (kernels=16 optional) as relu
    torch.cuda.synchronize()


def start_children(method):
    context = multiprocessing.get_context(method)
    children = [context.Process(target=work, args=(launches,)) for launches in (10, 20)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    sys.exit(any(child.exitcode for child in children))


if __name__ == "__main__":
    if sys.argv[1] == "loader":
        load()
    elif sys.argv[1] == "ranks":
        work(10 * (int(os.environ["RANK"]) + 1))
    else:
        start_children(sys.argv[1])
