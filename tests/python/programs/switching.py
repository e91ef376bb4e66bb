"""Lets a script on the stand-in CUDA stop and start its own recording."""

import ctypes
import os
import subprocess
import time
from pathlib import Path


def switch(command):
    subprocess.run([os.environ["ATTRIB"], command, "-q", str(os.getpid())], check=True)


def stop():
    """Returns once CUPTI is off."""
    finalized = Path(os.environ["FAKE_CUPTI_FINALIZED"])
    finalized.unlink(missing_ok=True)
    switch("stop")
    while not finalized.exists():
        time.sleep(0.02)
        ctypes.CDLL("libcuda.so.1").cuCtxSynchronize()


def start():
    switch("start")
