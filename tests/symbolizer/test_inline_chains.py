"""Frames, names and lines of one address, from every kind of build."""

import re
import shutil

import pytest
from harness import run

from symbolizer.symbolizing import (
    PROGRAMS,
    Capture,
    Debug,
    Flag,
    FunctionFlag,
    disagreements_with_llvm,
    marks,
    names,
    symbolize,
)

FULL_BUILDS = [
    "g++ -O0 -g",
    "g++ -O2 -g",
    "g++ -O2 -gdwarf-2",
    "g++ -O2 -gdwarf-4",
    "g++ -O2 -g -gdwarf64",
    "g++ -O2 -g -no-pie -fno-pie",
    "g++ -O2 -g -flto",
    "g++ -O2 -g -gz",
    "g++ -O2 -g -gsplit-dwarf",
    "g++ -O2 -gdwarf-4 -gsplit-dwarf",
    "g++ -O2 -gdwarf-4 -fdebug-types-section",
    "clang++ -O0 -g",
    "clang++ -O2 -g",
    "clang++ -O2 -gdwarf-4",
    "clang++ -O2 -g -flto -fuse-ld=lld",
    "clang++ -O2 -g -gsplit-dwarf",
]
LINE_BUILDS = ["g++ -O2 -g1", "clang++ -O2 -g1"]


def without_numbers(frames):
    """A lambda has its number only where a linkage name gives it."""
    return [re.sub(r"\{lambda#\d+\}", "{lambda}", name) for name in names(frames)]


@pytest.mark.parametrize("flags", FULL_BUILDS)
def test_every_build_gives_the_frames_of_the_source(workshop, flags):
    stacks, module = Capture(workshop.build("inlines.cpp", flags)).symbolize()
    assert (module.debug, module.problem) == (Debug.FULL, "")

    method = stacks["method"]
    assert marks(method) == ["open", "hidden", "chain", "main_chain"]
    assert names(method) == [
        "outer::box::open",
        "outer::(anonymous namespace)::hidden",
        "outer::chain",
        "main",
    ]
    assert [frame.flags for frame in method] == [Flag.INLINED, Flag.INLINED, 0, 0]
    assert {frame.file for frame in method} == {str(PROGRAMS / "inlines.cpp")}
    assert (method[2].declared_file, method[2].declared_line) == (
        method[2].file,
        method[2].line - 2,
    )

    lambda_ = stacks["lambda"][:3]
    assert marks(lambda_) == ["lambda", "apply", "with_lambda"]
    assert without_numbers(lambda_) == [
        "outer::with_lambda::{lambda}::operator()",
        "library::apply",
        "outer::with_lambda",
    ]
    assert lambda_[0].function_flags == 0
    assert lambda_[2].symbol == "_ZN5outer11with_lambdaEv"

    generated = stacks["generated"]
    assert names(generated) == ["member::member", "owner::owner", "main"]
    assert [frame.function_flags for frame in generated] == [0, FunctionFlag.ARTIFICIAL, 0]


@pytest.mark.parametrize("flags", LINE_BUILDS)
def test_g1_has_the_same_lines(workshop, flags):
    stacks, module = Capture(workshop.build("inlines.cpp", flags)).symbolize()
    lacks_call_sites = flags.startswith("g++")
    assert module.debug == (Debug.LINES if lacks_call_sites else Debug.FULL)
    assert ("-g1" in module.problem) == lacks_call_sites
    assert marks(stacks["method"]) == ["open", "hidden", "chain", "main_chain"]
    assert [frame.flags for frame in stacks["method"]] == [Flag.INLINED, Flag.INLINED, 0, 0]
    assert names(stacks["method"])[2:] == ["outer::chain", "main"]
    assert marks(stacks["lambda"][:3]) == ["lambda", "apply", "with_lambda"]
    assert not any(FunctionFlag.FROM_SYMBOL in f.function_flags for f in stacks["generated"])


def test_a_lambda_keeps_the_function_around_it_without_scopes(workshop):
    stacks, _ = Capture(workshop.build("inlines.cpp", "g++ -O2 -g1")).symbolize()
    assert stacks["lambda"][0].name == "outer::with_lambda::{lambda}::operator()"


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_an_openmp_body_is_named_by_the_function_around_it(workshop, compiler, level):
    program = workshop.build("openmp.cpp", f"{compiler} {level} -g -fopenmp")
    body = Capture(program).symbolize()[0]["openmp"][0]
    assert (body.name, body.mark, body.function_flags) == ("solver::relax", "body", 0)


@pytest.mark.parametrize("flags", FULL_BUILDS + LINE_BUILDS)
def test_every_call_agrees_with_llvm_symbolizer(workshop, flags):
    program = workshop.build("inlines.cpp", flags)
    listing = run("objdump", "-d", "--no-show-raw-insn", program).stdout
    addresses = [int(a, 16) for a in re.findall(r"\tcall .*\n *([0-9a-f]+):", listing)]
    assert len(addresses) > 5
    assert not list(disagreements_with_llvm(program, addresses))


def test_discarded_code_lends_no_lines_to_live_code(workshop):
    """The linker drops `unused` and leaves its rows, from address 0 to beyond the end of main."""
    source = workshop.folder / "discarded.cpp"
    main = "int main() { sink = 1; sink = 2; sink = 3; }"
    source.write_text(f"volatile int sink; {main}\nvoid unused() {{\n" + "sink = 4;\n" * 2000 + "}")
    program = workshop.build(source, "g++ -O0 -g -ffunction-sections -Wl,--gc-sections")

    symbol = re.search(r"(\w+) (\w+) T main\n", run("nm", "-S", program).stdout)
    start, size = (int(number, 16) for number in symbol.groups())
    stacks, _ = symbolize("".join(f"{start + i + 1:x} - {program}\n\n" for i in range(size)))
    assert {(frame.name, frame.line) for (frame,) in stacks} == {("main", 1)}


def test_without_dwarf_functions_come_from_symbols(workshop):
    stacks, module = Capture(workshop.build("inlines.cpp", "g++ -O2")).symbolize()
    assert module.debug == Debug.SYMBOLS
    assert "build it with -g" in module.problem
    assert names(stacks["method"]) == ["outer::chain", "main"]
    for frame in stacks["method"]:
        assert (frame.file, frame.line, frame.function_flags) == ("", 0, FunctionFlag.FROM_SYMBOL)


def test_a_stripped_library_names_only_what_its_exports_cover(workshop):
    flags = "g++ -O2 -fno-toplevel-reorder -shared -fPIC -s"
    library = workshop.build("forward.cpp", flags, name="libforward.so")
    stacks, _ = Capture(workshop.build("uses_internal.cpp", "g++ -g", library)).symbolize()
    assert names(stacks["internal"]) == ["", "call_internal", "main"]
    assert stacks["internal"][1].function_flags == FunctionFlag.FROM_SYMBOL | FunctionFlag.EXPORTED


@pytest.mark.parametrize("compiler", ["g++ -gdwarf-4", "g++ -gdwarf-5", "clang++ -g"])
class TestSourcePaths:
    @pytest.fixture
    def tree(self, tmp_path):
        shutil.copytree(PROGRAMS, tmp_path / "mon projet é" / "src")
        (tmp_path / "mon projet é" / "build").mkdir()
        return tmp_path / "mon projet é"

    def files(self, workshop, tree, compiler, *flags):
        build = tree / "build"
        command = [*compiler.split(), *flags, "../src/inlines.cpp", workshop.capture_library]
        run(*command, "-o", workshop.folder / "program", cwd=build, env={"PWD": build})
        stacks, _ = Capture(workshop.folder / "program").symbolize()
        return [frame.file for frame in stacks["lambda"][:2]]

    def test_out_of_tree(self, workshop, tree, compiler):
        assert self.files(workshop, tree, compiler) == [
            f"{tree}/src/inlines.cpp",
            f"{tree}/src/common.h",
        ]

    def test_a_prefix_map_is_kept(self, workshop, tree, compiler):
        files = self.files(workshop, tree, compiler, f"-fdebug-prefix-map={tree}=/usr/src/app")
        assert files == ["/usr/src/app/src/inlines.cpp", "/usr/src/app/src/common.h"]

    def test_a_relative_path_stays_relative(self, workshop, tree, compiler):
        files = self.files(workshop, tree, compiler, f"-fdebug-prefix-map={tree}=.")
        assert files == ["src/inlines.cpp", "src/common.h"]

    def test_a_build_folder_that_is_a_link(self, workshop, tree, compiler):
        linked = workshop.folder / "elsewhere"
        linked.mkdir()
        (linked / "build").symlink_to(tree / "build")
        assert self.files(workshop, linked, compiler)[0] == f"{tree}/src/inlines.cpp"
