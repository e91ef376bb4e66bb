"""Launches kernels inside ranges like XLA's. Each kernel is named for its case."""

import ctypes
import sys

from standin import SHAPE, cuda, kernel
from xla_standin import OPERATION, PROGRAM, pushed

FLAX = "/env/site-packages/flax/linen/linear.py"
stream, graph, executable = (ctypes.c_void_p() for _ in range(3))
cuda.cuStreamCreate(ctypes.byref(stream), 0)
ON_STREAM = (*SHAPE[:7], stream, None, None)


def at(depth, line, function, name="", file=__file__):
    return f"{'-' * depth}{' ' * bool(depth)}{file}:{line}:4[{function}] {name}".rstrip() + "\n"


def operation(name, *frames):
    return pushed(f"Thunk:#hlo_op={name}#", OPERATION, "\n" + "".join(frames))


def run(name, *frames):
    with operation(name, *frames):
        cuda.cuLaunchKernel(kernel(name), *ON_STREAM)


def program(name, *frames):
    return pushed(f"XlaModule:#hlo_module={name},program_id=1#", PROGRAM, "".join(frames))


def first_call():
    return at(0, sys._getframe(1).f_lineno, "&lt;module&gt;")


def step(caller):
    with program("jit_step", caller):
        block = at(1, 1, "step"), at(2, 3, "Block.__call__")
        run("dense", *block, at(3, 287, "Dense.__call__", "dot_general", FLAX))
        fused = at(2, 5, "Block.__call__", "sin"), at(2, 7, "Block.__call__", "add")
        run("fused", block[0], *fused, at(1, 2, "step", "broadcast_in_dim"))
        run("parted", *block, at(3, 9, "helper", "mul"), at(1, 2, "step", "sub"))
        run("gradient", block[0], at(2, 4, "Block.__call__", "transpose(jvp(Block))/mul"))
        run("placeless")
        run("garbled", "--- nonsense\n")
        with operation("command_buffer"):
            cuda.cuStreamBeginCapture_v2(stream, 0)
            run("buffered", at(1, 6, "step", "tanh"))
            cuda.cuStreamEndCapture(stream, ctypes.byref(graph))
            cuda.cuGraphInstantiateWithFlags(ctypes.byref(executable), graph, ctypes.c_uint64(0))
            cuda.cuGraphLaunch(executable, stream)


def cosine(name):
    with program("jit_cos"), operation("cos", at(1, COSINE_LINE, "&lt;module&gt;", "cos")):
        cuda.cuLaunchKernel(kernel(name), *ON_STREAM)


def partial(name, caller):
    """Only its first call tells where its own frames begin."""
    with program("jit__unknown", caller), operation("mul", at(1, 11, "scale", "mul")):
        cuda.cuLaunchKernel(kernel(name), *ON_STREAM)


# These stand for JAX, whose frames are library code.
for function in (run, step, cosine, partial):
    function.__code__ = function.__code__.replace(co_filename="/env/site-packages/jax/_src/pjit.py")

for module in ("jit_step", "jit__unknown"):
    with pushed(f"XlaCompile:#module={module},program_id=1#"):
        pass
partial("first_partial", partial_caller := first_call())
step(first_call())  # the call
COSINE_LINE = sys._getframe().f_lineno + 1
cosine("first_cosine")
cosine("second_cosine")
with program("jit_cached", at(0, 999, "main")):
    run("cached", at(1, 8, "cached", "exp"))
partial("second_partial", partial_caller)
cuda.cuLaunchKernel(kernel("afterwards"), *ON_STREAM)
cuda.cuStreamSynchronize(stream)
