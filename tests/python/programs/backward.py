"""Launches from the threads of a stand-in for PyTorch's engine. Each kernel is named on the line
that it belongs to, unless it belongs to none."""

import threading

from standin import SHAPE, cuda, kernel
from torch.autograd import backward


def launch(name):
    cuda.cuLaunchKernel(kernel(name), *SHAPE)


def keep_busy(depth):
    if depth:
        return keep_busy(depth - 1)
    return launch("bystander")


def stand_by(stop):
    while not stop.is_set():
        keep_busy(100)


def run_together(barrier):
    launch("forward")
    backward("ambiguous", barrier.wait, barrier.wait)


def run_alone():
    launch("forward")
    backward("in_thread")


def run_threads(*targets):
    threads = [threading.Thread(target=target) for target in targets]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


launch("forward")
stop = threading.Event()
threading.Thread(target=stand_by, args=(stop,)).start()
for _ in range(20):
    backward("first")
    backward("second")
stop.set()
backward("hooked", lambda: launch("in_hook"))
backward("not_the_engine", thread_name=b"other")
run_threads(run_alone)
barrier = threading.Barrier(2)
run_threads(lambda: run_together(barrier), lambda: run_together(barrier))
cuda.cuCtxSynchronize()
