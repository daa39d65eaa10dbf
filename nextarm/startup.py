"""Having the machine code ready, so that no request waits for the compiler."""

import gc
import multiprocessing
import os
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from django.core.files import locks

from allocation import rehearsal
from allocation.compiled import cache_folder


def compile_once(say: Callable[[str], None]) -> None:
    """Compile the default policy now, and the rest while the server runs.

    In processes of their own, since the compiler never gives its memory back.
    """
    done = cache_folder(rehearsal.__name__) / f"{sys.implementation.cache_tag}-{version('numba')}"
    if done.exists():
        return
    spawn = multiprocessing.get_context("spawn").Process
    compiler = spawn(target=rehearsal.of_the_default, daemon=True)
    compiler.start()
    compiler.join(4)
    if compiler.is_alive():
        say("Compiling the indices for this machine. This happens once.\n")
        compiler.join()
    spawn(target=_compile_the_rest, args=[done], daemon=True).start()


def warm_up() -> None:
    """Load the default policy's machine code into this process."""
    rehearsal.of_the_default()
    # Numba leaves very many lasting objects, and each full collection would stall on them.
    gc.freeze()
    # A batch makes thousands of objects and no cycles, so collecting every 700 finds nothing.
    gc.set_threshold(20_000)


def _compile_the_rest(done: Path) -> None:
    os.nice(19)
    done.parent.mkdir(parents=True, exist_ok=True)
    with (done.parent / "compiling").open("w") as file:
        if locks.lock(file, locks.LOCK_EX | locks.LOCK_NB):
            rehearsal.of_everything()
            done.touch()
