"""Reading Inductor's cache, from small files in its form, on the stand-in CUDA."""

import os
import pickle
import sys

import pytest
from harness import Recording, attrib, check_rows_add_up
from interpreters import record, rows_by_kernel

KEY = "cab" + "x" * 49
MODEL = """import runpy, sys
def forward():
    return runpy.run_path(sys.argv[1])["call"]()
    a = first(x)
    b = a.sin()
    c = b + 1
    d = second(c)
    e = d.sin()
    f = e + 1
    g = third(c)
forward()
"""
TENSOR = '"f32[8, 8][8, 1]cuda:0"'
# By line: the statements that it became.
STATEMENTS = {
    4: [("mm", "mm.default(arg0_1, arg1_1)")],
    5: [("sin", "sin.default(mm)")],
    6: [("add", "add.Tensor(sin, 1)"), ("permute", "permute.default(add, [1, 0])")],
    7: [("mm_1", "mm.default(permute, arg2_1)")],
    8: [("sin_1", "sin.default(mm_1)")],
    9: [("add_1", "add.Tensor(sin_1, 1)")],
    10: [("mm_2", "mm.default(add, add)"), ("sum_1", "sum.default(mm_2)")],
    None: [("cos", "cos.default(arg0_1)")],
}
ANYTHING = """
from standin import SHAPE, cuda, kernel
class Anything:
    def __getattr__(self, name): return self
    def __call__(self, *args, name=None, **more):
        if name: cuda.cuLaunchKernel(kernel(name), *SHAPE)
        return self
"""
# Each call's last argument names its launch. The products run in another order than the graph's.
MODULE = """
import sys; sys.path.append(sys.path[0] + '/site-packages')
from anything import Anything
async_compile = extern_kernels = empty_strided_cuda = arg0_1 = arg1_1 = arg2_1 = Anything()
buf0 = buf1 = buf3 = buf4 = buf5 = buf6 = None
# Graph fragment:
#   %mm : Tensor = PlaceHolder[target=mm]
#   %sin : [num_users=1] = call_function[target=torch.ops.aten.sin.default](args = (%mm,))
#   %add : [num_users=2] = call_function[target=torch.ops.aten.add.Tensor](args = (%sin, 1))
#   return %add
triton_poi_0 = async_compile.triton('triton_poi_0', '''
#   %cos : [num_users=1] = call_function[target=torch.ops.aten.cos.default](args = (%arg0_1,))
''')
#   %mm_2 : Tensor = PlaceHolder[target=mm_2]
#   %add : [num_users=2] = call_function[target=torch.ops.aten.add.Tensor](args = (%sin, 1))
#   %mm_2 : [num_users=1] = call_function[target=torch.ops.aten.mm.default](args = (%add, %add))
#   %sum_1 : [num_users=1] = call_function[target=torch.ops.aten.sum.default](args = (%mm_2,))
#   return %sum_1
triton_red_1 = async_compile.triton('triton_red_1', '''
''')
#   %cos : [num_users=1] = call_function[target=torch.ops.aten.cos.default](args = (%arg0_1,))
triton_poi_2 = async_compile.triton('triton_poi_2', '''
''')
def call():
    extern_kernels.mm(arg0_1, arg1_1, out=buf0, name='first')
    triton_poi_0.run(buf0, buf1, 64, name='fused')
    buf2 = empty_strided_cuda((8, 8), (8, 1), name='allocation')
    extern_kernels.mm(buf1, buf1, out=buf4, name='third')
    extern_kernels.mm(buf1, arg2_1, out=buf2, name='second')
    triton_poi_0.run(buf2, buf3, 64, name='fused_again')
    triton_red_1.run(buf4, buf5, 64, name='sum')
    triton_poi_2.run(arg0_1, buf6, 64, name='placeless')
"""
SITES = {
    "first": "model.py:4",
    "fused": "model.py:5-6",
    "second": "model.py:7",
    "allocation": "model.py:7",
    "fused_again": "model.py:8-9",
    "third": "model.py:10",
    "sum": "model.py:10",
    "placeless": "~model.py:3",
}


def graph_text(path_of_line):
    inputs = ", ".join(f"arg{number}_1: {TENSOR}" for number in range(3))
    lines = ["class <lambda>(torch.nn.Module):", f"    def forward(self, {inputs}):"]
    for line, statements in STATEMENTS.items():
        code = line and MODEL.splitlines()[line - 1].strip()
        place = line and f"File: {path_of_line(line)}:{line} in forward, code: {code}"
        lines.append(f"        # {place or 'No stacktrace found for following nodes'}")
        lines += [f"        {name}: {TENSOR} = torch.ops.aten.{call}" for name, call in statements]
    return "\n".join(lines)


class Cache:
    def __init__(self, standin, folder):
        self.standin, self.folder = standin, folder
        self.model = folder / "model.py"
        self.module = folder / "cache" / "ab" / f"{KEY}.py"
        self.entry = folder / "cache" / "fxgraph" / "cd" / "fcd" / "entry"
        for path in (self.module, self.entry):
            path.parent.mkdir(parents=True)
        self.model.write_text(MODEL)
        self.module.write_text(MODULE)
        (folder / "site-packages").mkdir()
        (folder / "site-packages" / "anything.py").write_text(ANYTHING)
        self.save_graph(lambda _: self.model)

    def save_graph(self, path_of_line):
        fields = {"cache_key": KEY, "source_code": MODULE, "graph": graph_text(path_of_line)}
        self.entry.write_bytes(pickle.dumps(fields, 4))

    def run(self):
        return record(self.standin, self.folder, sys.executable, self.model, self.module, keep=True)


@pytest.fixture
def cache(standin, tmp_path):
    return Cache(standin, tmp_path)


def sites(recording):
    check_rows_add_up(recording.report())
    rows = rows_by_kernel(recording).items()
    return {kernel: "~" * row["approximate"] + row["site"] for kernel, row in rows}


def test_each_call_has_its_own_lines(cache):
    recording = cache.run()
    assert sites(recording) == SITES
    fused = rows_by_kernel(recording)["fused"]
    assert (fused["line"], fused["last_line"], fused["function"]) == (5, 6, "forward")
    assert "gave no origin" in recording.warnings
    assert {row["line"] for row in recording.report("--sites", "innermost")["rows"]} == {3}


def test_a_graph_that_is_compiled_after_the_import_has_begun(cache):
    """A backward graph is, since the import runs beside the program."""
    early = cache.module.with_name("cab" + "y" * 49 + ".py")
    early.write_text("from anything import Anything\nAnything()(name='early')\n")
    later = cache.entry.rename(cache.folder / "later")
    script = cache.folder / "script.py"
    script.write_text(f"""import glob, os, runpy, time
def imported(path):
    before = saved()
    runpy.run_path(path)
    while saved() == before:
        time.sleep(0.02)
def saved():
    paths = glob.glob({str(cache.folder)!r} + "/*/checkpoint")
    return [os.stat(path).st_mtime_ns for path in paths]
imported({str(early)!r})
os.rename({str(later)!r}, {str(cache.entry)!r})
imported({str(cache.model)!r})
""")
    command = sys.executable, script, cache.module
    recording = record(cache.standin, cache.folder, *command, path=[cache.folder / "site-packages"])
    assert sites(recording) == SITES | {"early": "~script.py:4"}


def test_a_kept_spool_needs_no_cache(cache):
    spool = cache.run().spool
    for path in (cache.entry, cache.module, cache.model):
        path.unlink()
    again = Recording(cache.folder / "again.attrib")
    attrib("recover", "-o", again.profile, spool)
    assert sites(again) == SITES
    assert "d = second(c)" in again.text("annotate")


def test_lines_that_moved_are_followed_and_those_that_went_are_not(cache):
    cache.model.write_text(MODEL.replace("    d = second(c)", "\n\n    d = other(c)"))
    moved = {"second": "~model.py:3", "allocation": "~model.py:3", "fused_again": "~model.py:10-11"}
    recording = cache.run()
    assert sites(recording) == SITES | moved | dict.fromkeys(("third", "sum"), "~model.py:12")
    assert "came from a cache" in recording.warnings


def test_a_graph_that_another_copy_of_the_program_saved(cache):
    (cache.folder / "copy.py").write_text(MODEL)
    cache.save_graph(lambda _: cache.folder / "copy.py")
    assert sites(cache.run()) == {name: "~" + site.lstrip("~") for name, site in SITES.items()}


def test_a_kernel_from_two_files_says_so(cache):
    cache.save_graph(lambda line: cache.folder / "layers.py" if line == 6 else cache.model)
    os.utime(cache.entry, (2**32 - 1,) * 2)  # as if this run saved it
    recording = cache.run()
    assert sites(recording) == SITES | {"fused": "~model.py:5"}
    assert "several files" in recording.warnings


def test_products_that_cannot_be_told_apart_have_no_origin(cache):
    extra = "    extern_kernels.mm(buf3, buf3, out=buf6, name='extra')\n"
    cache.module.write_text(MODULE + extra)
    assert sites(cache.run()) == SITES | dict.fromkeys(("third", "extra"), "~model.py:3")


@pytest.mark.parametrize("damage", ["missing", "pipe", "cut"])
def test_a_damaged_entry_gives_no_origin(cache, damage):
    data = cache.entry.read_bytes()
    cache.entry.unlink()
    if damage == "pipe":
        os.mkfifo(cache.entry)
    elif damage == "cut":
        cache.entry.write_bytes(data[:-100])
    assert set(sites(cache.run()).values()) == {"~model.py:3"}


@pytest.mark.parametrize(
    ("path", "function", "site", "call"),
    [
        ("torch/_inductor/runtime/benchmarking.py", "benchmark", "(autotuning)", "torch.compile"),
        ("torch/_dynamo/convert_frame.py", "_compile", "(compiling)", "torch.compile"),
        ("triton/runtime/autotuner.py", "_bench", "(autotuning)", "triton.autotune"),
        ("jax/_src/compiler.py", "backend_compile", "(compiling)", "jax.jit"),
    ],
)
def test_a_compilers_work_has_its_own_row(standin, tmp_path, path, function, site, call):
    library = tmp_path / "site-packages" / path
    library.parent.mkdir(parents=True)
    launch = "cuda.cuLaunchKernel(kernel('trial'), *SHAPE)"
    library.write_text(f"from standin import *\ndef {function}(): {launch}\n")
    script = tmp_path / "main.py"
    script.write_text(f"import runpy\nrunpy.run_path({str(library)!r})[{function!r}]()\n")
    recording = record(standin, tmp_path, sys.executable, script)
    row = rows_by_kernel(recording)["trial"]
    assert (row["site"], row["call"], row["approximate"]) == (site, call, False)
    assert rows_by_kernel(recording, "caller")["trial"]["caller"] == "main.py:2"
    assert "100% compiling or autotuning" in recording.text()
    assert recording.report("--sites", "innermost")["rows"][0]["site"] == "main.py:2"
