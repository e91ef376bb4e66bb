"""Recordings for the tests of headroom, and `attrib measure` on them."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from harness import Recording, attrib
from harness.backend import locked
from harness.replay import Replay

ARCHIVE = Path(__file__).with_name("recordings.tar.xz")
NCU = Path(__file__).with_name("ncu")


class HeadroomReplay(Replay):
    name, archive = "headroom-replay", ARCHIVE


@dataclass
class Ncu:
    """The script beside this file, with the log that it gives or keeps."""

    log: Path
    arguments: Path
    real: str = ""

    @property
    def env(self):
        return {"NCU_LOG": self.log, "NCU_ARGUMENTS": self.arguments, "REAL_NCU": self.real}

    def measure(self, *args, **options):
        return attrib("measure", "--ncu", NCU, *args, env=self.env, **options)

    def words(self):
        """Its folder, and then its arguments."""
        return self.arguments.read_text().splitlines()

    def option(self, name):
        return self.words()[self.words().index(name) + 1]


def measured(backend, case="loop") -> Recording:
    """limits.cu after `attrib measure`. A replay gets what ncu said on the GPU, to the same
    question."""
    recording = backend.record("gpu_only/limits", case)
    is_replay = isinstance(backend, Replay)
    output = recording.profile.with_name(f"{case}.remeasured.attrib")
    log, said = output.with_name(f"{case}.ncu"), output.with_suffix(".txt")
    ncu = Ncu(log, output.with_suffix(".arguments"), "" if is_replay else shutil.which("ncu"))
    command = ["true"] if is_replay else [backend.app("gpu_only/limits"), case]
    with locked(output.with_suffix(".lock")):
        if not output.exists():
            said.write_text(ncu.measure("-o", output, recording.profile, "--", *command).stderr)
        question = log.with_suffix(".filter")
        if is_replay:
            assert ncu.option("--kernel-id") == question.read_text(), "refresh the recordings"
        else:
            question.write_text(ncu.option("--kernel-id"))
            for file in (log, question, output) if os.environ.get("ATTRIB_KEEP") else ():
                shutil.copy(file, os.environ["ATTRIB_KEEP"])
    return replace(recording, profile=output, stderr=said.read_text())


def said(row, kind):
    """The words of a row's or an operation's fact; None if it has none."""
    return next((fact["text"] for fact in row["facts"] if fact["kind"] == kind), None)


def saved_measured(replay: HeadroomReplay) -> Recording:
    """The profile that `attrib measure` wrote on the GPU machine."""
    recording = replay.record("gpu_only/limits", "loop")
    return replace(recording, profile=replay.unpacked() / "measured.attrib")
