"""Run under attrib by each version of Python: launches on the stand-in CUDA from all sorts of
places, each with a kernel of its own, and prints what `traceback` says of each as JSON.

ctypes releases the GIL for the launch, and another thread keeps the interpreter busy meanwhile.
"""

import asyncio
import ctypes
import functools
import json
import sys
import threading
import traceback

from standin import SHAPE, context, cuda, kernel, native

expected = {}
addresses = []


def launch(case):
    name = f"{case}_{len(expected)}"
    stack, status = traceback.extract_stack(), cuda.cuLaunchKernel(kernel(name), *SHAPE)
    assert status == 0
    expected[name] = [(frame.filename, frame.lineno, frame.name) for frame in reversed(stack)]


def recurse(depth):
    return recurse(depth - 1) if depth else launch("deep")


def generate():
    yield launch("generator")
    yield from (launch("inner_generator") for _ in range(2))


async def wait():
    await asyncio.sleep(0)
    launch("coroutine")


class Thing:
    def __init__(self):
        launch("constructor")

    @property
    def size(self):
        return launch("property")

    def __getitem__(self, index):
        return launch("subscript")


def größe_日本語():
    launch("unicode")


def with_decorator(function):
    @functools.wraps(function)
    def wrapper():
        return function()

    return wrapper


@with_decorator
def spread_over_lines():
    try:
        raise ValueError
    except ValueError:
        return [
            launch("handler"),
            launch(
                "continued",
            ),
        ]


def reuse_code_objects():
    """Code of one size, so that each takes the addresses that the last one freed."""
    for file, name, blank_lines in ("af0", "bf0", "cg0", "ag0", "af1", "af2", "af3"):
        for _ in range(3):
            source = f"def {name}():\n" + "\n" * int(blank_lines) + " launch('reused')"
            scope = {"launch": launch}
            exec(compile(source, f"/generated/{file}.py", "exec"), scope)
            addresses.append((id(scope[name].__code__), file + name + blank_lines))
            scope.pop(name)()


def through_native_code():
    callback = ctypes.CFUNCTYPE(None)(lambda: launch("callback"))
    native.call_back(callback)


def keep_busy(stop):
    while not stop.is_set():
        exec(compile("[(lambda: i)() for i in range(50)]", "busy.py", "exec"))


def main():
    sys.setswitchinterval(1e-4)
    stop = threading.Event()
    threading.Thread(target=keep_busy, args=(stop,), daemon=True).start()

    # Often enough for the interpreter to specialize the calls.
    for _ in range(20):
        thing = Thing()
        thing[thing.size]
    for _ in range(2):
        recurse(300)
        list(generate())
        list(map(lambda _: launch("mapped"), "ab"))
        [launch("comprehension") for _ in range(2)]
        größe_日本語()
        exec(compile("launch('path')", "/pr\xf6jekt/\U0001f600.py", "exec"))
        spread_over_lines()
        through_native_code()
    asyncio.run(wait())
    reuse_code_objects()
    thread = threading.Thread(target=launch, args=("thread",))
    thread.start()
    thread.join()
    native.launch_on_thread(context, kernel("native_thread"))
    native.launch_here(kernel("extension"))
    sys.settrace(lambda *_: None)
    launch("traced")
    sys.settrace(None)

    stop.set()
    cuda.cuCtxSynchronize()
    json.dump({"stacks": expected, "addresses": addresses}, sys.stdout)


main()
