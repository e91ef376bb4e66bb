"""A real terminal to test in: tmux on a socket of its own, driven by keys and read by dumps."""

import os
import shlex
import subprocess
import time

from harness.command import environment

PATIENCE_S = 60
POLL_S = 0.02
PROMPT = "shell>"
CURSORS = ("▌", ">")


class Terminal:
    """An interactive shell, so that job control and what is left on the screen can be tested."""

    def __init__(self, folder, width=100, height=30):
        self.folder = folder
        self.commands = 0
        self.env = environment({"PS1": PROMPT + " ", "HOME": folder, "HISTFILE": os.devnull})
        for name in ("TMUX", "VISUAL", "EDITOR", "FORCE_COLOR", "PROMPT_COMMAND"):
            self.env.pop(name, None)
        (folder / "tmux.conf").write_text("set -g status off\nset -s escape-time 0\n")
        shell = ["bash", "--norc", "--noprofile", "--noediting"]
        self.tmux("new-session", "-d", "-x", width, "-y", height, *shell)
        self.wait_for(PROMPT)

    def tmux(self, *args):
        # The socket's path is relative, since a whole one may be too long for a socket.
        command = ["tmux", "-u", "-S", "./tmux.socket", "-f", "tmux.conf", *map(str, args)]
        return subprocess.run(
            command, cwd=self.folder, env=self.env, check=True, capture_output=True, text=True
        ).stdout

    def close(self):
        self.tmux("kill-server")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def enter(self, command):
        self.type(command)
        self.press("Enter")

    def resize(self, width, height):
        """Returns once programs can see the new size, which tmux passes on after a delay."""
        self.tmux("resize-window", "-x", width, "-y", height)
        tty = os.open(self.state("pane_tty"), os.O_RDONLY | os.O_NOCTTY)
        try:
            self.wait_until(lambda _: os.get_terminal_size(tty) == (width, height), "the size")
        finally:
            os.close(tty)

    def dump(self, styled=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if styled else []))

    def state(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def wait_until(self, condition, what="the condition"):
        """Returns the screen once it meets `condition` and has stopped changing."""
        deadline = time.monotonic() + PATIENCE_S
        last = None
        while True:
            screen = self.dump()
            if screen == last and condition(screen):
                return screen
            assert time.monotonic() < deadline, f"gave up waiting for {what}:\n{screen}"
            last = screen
            time.sleep(POLL_S)

    def wait_for(self, *texts):
        return self.wait_until(lambda screen: all(text in screen for text in texts), texts)

    def wait_for_gone(self, text):
        return self.wait_until(lambda screen: text not in screen, f"no {text!r}")

    def wait_for_cursor(self, *texts):
        """Waits until the selected row holds all of `texts`."""
        return self.wait_until(
            lambda screen: all(text in selected(screen) for text in texts), f"cursor on {texts}"
        )

    def start(self, *command, env=None):
        """Runs a command from a script that first notes its pid and the terminal's modes."""
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        line = shlex.join(["env", *settings, *map(str, command)])
        script = f"ulimit -c 0\necho $$ >pid\nstty -g >modes.before\nexec {line} 2>stderr\n"
        (self.folder / "start.sh").write_text(script)
        self.enter("sh start.sh")

    def pid(self):
        return int((self.folder / "pid").read_text())

    def stderr(self):
        return (self.folder / "stderr").read_text()

    def wait_for_prompt(self):
        return self.wait_until(lambda screen: screen.rstrip().endswith(PROMPT), "the shell")

    def finish(self):
        """Checks that the terminal is back as it was, and returns the command's status."""
        self.wait_for_prompt()
        self.commands += 1
        self.enter(f"s=$?; stty -g >modes.after; echo status{self.commands}=$s.")
        marker = f"\nstatus{self.commands}="
        status = int(self.wait_for(marker).split(marker)[1].split(".")[0])
        modes = [(self.folder / f"modes.{when}").read_text() for when in ("before", "after")]
        assert modes[0] == modes[1]
        flags = [self.state(name) for name in ("alternate_on", "cursor_flag", "keypad_cursor_flag")]
        assert flags == ["0", "1", "0"]
        return status


def selected(screen):
    return next((line for line in screen.splitlines() if line.startswith(CURSORS)), "")
