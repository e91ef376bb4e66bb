"""test_apps/server.cu under `attrib run`, and what the tests of running jobs share."""

import contextlib
import time

from harness import ATTRIB, REPO, attrib, report, running

SOURCE = REPO / "test_apps" / "server.cu"
SITES = {
    number: text.partition("// site: ")[2]
    for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
    if "// site: " in text
}
NODES = 4
FINALIZED = "finalized"
SETTLING_S = 0.15  # after a stop, for the number of threads to count as settled


def wait_until(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def launches_by_site(document):
    rows = [row for row in document["rows"] if row["launches"]]
    return {SITES.get(row["line"], row["line"]): row["launches"] for row in rows}


class Server:
    def __init__(self, process, profile):
        self.process = process
        self.profile = profile
        self.spool = profile.with_name(profile.name + ".spool")
        self.pid = int(process.stdout.readline() or process.stderr.read())

    def do(self, order, number=0):
        """Returns how many launches its threads have made."""
        self.process.stdin.write(f"{order} {number}\n")
        self.process.stdin.flush()
        return int(self.process.stdout.readline() or self.process.stderr.read())

    def switch(self, command):
        return attrib(command, self.profile).stderr

    def has_finalized_cupti(self):
        """Waits for the GPU, after which the hook may do so. Only the stand-in tells."""
        self.do("outside", 0)
        return self.profile.with_name(FINALIZED).exists()

    def keeps_cupti_on(self):
        time.sleep(SETTLING_S)
        return not self.has_finalized_cupti()

    def launches(self, *options):
        return launches_by_site(report(self.profile, *options))

    def finish(self):
        """Lets the program end, and returns the report of its profile."""
        _, self.stderr = self.process.communicate("", 120)
        assert self.process.returncode == 0, self.stderr
        assert self.spool.exists() == ("--keep-spool" in self.process.args), self.stderr
        return report(self.profile)


@contextlib.contextmanager
def serving(backend, folder, *options, env=None, name="job.attrib", wrapper=()):
    command = [ATTRIB, "run", "-o", folder / name, *options, "--", *wrapper, backend.app("server")]
    own_env = {"ATTRIB_RINGS": folder, "FAKE_CUPTI_FINALIZED": folder / FINALIZED}
    with running(*command, env=backend.env | own_env | (env or {})) as process:
        rank = (env or {}).get("RANK")
        stem = name if rank is None else name.replace(".attrib", f".rank{rank}.attrib")
        yield Server(process, folder / stem)
