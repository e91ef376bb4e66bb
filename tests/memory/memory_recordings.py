"""What the tests of memory share."""

import json
from pathlib import Path

from harness import BUILD, Recording, line_of
from harness.replay import Replay

ARCHIVE = Path(__file__).with_name("recordings.tar.xz")
MIB = 1 << 20
EXPANDABLE = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}


class MemoryReplay(Replay):
    name, archive = "memory-replay", ARCHIVE


def sequence(standin, words, **options):
    """A recording of sequence.c."""
    program, source = BUILD / "tests" / "memory" / "sequence", ARCHIVE.with_name("sequence.c")
    return standin.record(program, *words.split(), source=source, **options)


def memory(recording: Recording, *options):
    """`attrib memory` as JSON, once it is seen to add up."""
    document = recording.json("memory", *options)
    parts = sum(document[name] for name in ("held_bytes", "slack_bytes", "other_bytes"))
    assert parts == document["used_bytes"]
    assert sum(document["kinds"].values()) == document["held_bytes"]
    if "--site" not in options:
        assert sum(row["bytes"] for row in document["rows"]) == document["held_bytes"]
    return document


def by_line(document, field="bytes"):
    lines = {}
    for row in document["rows"]:
        lines[row["line"]] = lines.get(row["line"], 0) + row[field]
    return lines


def lines(recording: Recording, amounts):
    """Turns {"part of a comment": amount} into {line: amount}."""
    return {at(recording, label): amount for label, amount in amounts.items()}


def at(recording: Recording, label):
    opening = {".py": "# ", ".c": "/* "}.get(recording.source.suffix, "// ")
    return line_of(recording.source, opening + label)


def figures(recording: Recording):
    """What torch_memory.py printed."""
    return json.loads(recording.stdout)
