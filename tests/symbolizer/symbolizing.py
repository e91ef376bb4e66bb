"""Builds the programs in programs/, runs them, and symbolizes the stacks that they print."""

import enum
import json
import re
from dataclasses import dataclass
from pathlib import Path

from harness import ATTRIB, run

SYMBOLIZE = ATTRIB.parents[1] / "tests" / "symbolize"
PROGRAMS = Path(__file__).parent / "programs"

Debug = enum.IntEnum("Debug", "FULL LINES SYMBOLS EXPORTS DWO_MISSING CHANGED UNREADABLE", start=0)
Flag = enum.IntFlag("Flag", "INLINED REBUILT CALLEE_MISSING INDIRECT_CALL FOLDED")
FunctionFlag = enum.IntFlag("FunctionFlag", "ARTIFICIAL FROM_SYMBOL EXPORTED")


@dataclass
class Frame:
    address: int
    name: str
    file: str
    line: int
    column: int
    flags: Flag
    symbol: str
    declared_file: str
    declared_line: int
    function_flags: FunctionFlag

    @classmethod
    def parse(cls, address, name, file, line, column, flags, symbol, home, start, function_flags):
        position = (file, int(line), int(column), Flag(int(flags)))
        function = (symbol, home, int(start), FunctionFlag(int(function_flags)))
        return cls(int(address, 16), name, *position, *function)

    @property
    def mark(self):
        """The name that marks this frame's line in programs/, if any."""
        source = PROGRAMS / Path(self.file).name
        if not (self.line and source.is_file()):
            return None
        found = re.search(r"// @(\w+)", source.read_text().splitlines()[self.line - 1])
        return found and found[1]


@dataclass
class Module:
    debug: Debug
    debug_path: str
    problem: str


def symbolize(text, *arguments, env=None):
    """The stacks, as lists of frames, and the modules by file name."""
    stacks, modules = [[]], {}
    for line in run(SYMBOLIZE, *arguments, input=text, env=env).stdout.split("\n")[:-1]:
        kind, *fields = line.split("\t")
        if kind == "frame":
            stacks[-1].append(Frame.parse(*fields))
        elif kind == "module":
            modules[Path(fields[0]).name] = Module(Debug(int(fields[1])), *fields[2:])
        else:
            stacks.append([])
    return stacks[:-1], modules


def build_id(path):
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", path, status=None).stdout)
    return found[1] if found else "-"


class Capture:
    """The stacks that one run of a program printed, with its build id at that time."""

    def __init__(self, program, *arguments):
        self.program = program
        output = run(program, *arguments).stdout
        output = output.replace(f" - {program}\n", f" {build_id(program)} {program}\n")
        self.labels = re.findall(r"^# (.*)\n", output, re.M)
        self.text = re.sub(r"^# .*\n", "", output, flags=re.M)

    def symbolize(self, *arguments, also_open=(), env=None):
        """By label, the frames from the caller of `capture` to main; and the program's module."""
        opened = "".join(f"0 - {path}\n" for path in also_open)
        stacks, modules = symbolize(opened + self.text, *arguments, env=env)
        by_label = dict(zip(self.labels, map(own_frames, stacks), strict=True))
        return by_label, modules[self.program.name]


def own_frames(stack):
    assert stack[0].name == "capture"
    names = [frame.name for frame in stack]
    return stack[1 : names.index("main") + 1] if "main" in names else stack[1:]


def marks(frames):
    return [frame.mark for frame in frames]


def names(frames):
    return [frame.name for frame in frames]


@dataclass
class Workshop:
    """Builds in one folder, against the capture library."""

    folder: Path
    capture_library: Path

    def build(self, source, flags, *libraries, name=None):
        """`flags` starts with the compiler. A relative `source` is taken from programs/."""
        output = self.folder / (name or Path(source).stem)
        object_file = output.with_suffix(".o")
        compiler = [*flags.split(), "-w"]
        run(*compiler, "-c", PROGRAMS / source, "-o", object_file, cwd=self.folder)
        link = [object_file, *libraries, self.capture_library, "-Wl,--build-id"]
        run(*compiler, *link, "-o", output, cwd=self.folder)
        return output


def llvm_chains(module, addresses):
    """For each return address, llvm-symbolizer's frames, innermost first."""
    text = "".join(f"{address - 1:#x}\n" for address in addresses)
    command = ["llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--obj={module}"]
    return [json.loads(line)["Symbol"] for line in run(*command, input=text).stdout.splitlines()]


def disagreements_with_llvm(module, addresses, twin=None):
    """Compares depth, file, line, column and linkage name, wherever llvm-symbolizer has a line.

    With `twin`, a build of the same code, llvm-symbolizer reads that instead.
    """
    ours, _ = symbolize("".join(f"{address:x} - {module}\n\n" for address in addresses))
    for address, frames, theirs in zip(
        addresses, ours, llvm_chains(twin or module, addresses), strict=True
    ):
        if not any(frame["Line"] for frame in theirs):
            agree = not any(frame.line for frame in frames)
        else:
            agree = len(frames) == len(theirs) and all(map(same_frame, frames, theirs))
        if not agree:
            yield f"{module} {address:#x}\n  ours: {frames}\n  llvm: {theirs}"


def same_frame(ours, theirs):
    if ours.line != theirs["Line"]:
        return False
    if ours.line and (
        ours.column != theirs["Column"]
        or Path(ours.file).resolve() != Path(theirs["FileName"]).resolve()
    ):
        return False
    # llvm-symbolizer names the outermost frame by its ELF symbol, which may be a clone or an alias.
    mangled = theirs["FunctionName"].startswith("_Z")
    return not (mangled and Flag.INLINED in ours.flags) or ours.symbol == theirs["FunctionName"]
