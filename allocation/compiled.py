"""The one way that this package compiles a function."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parent.parent
_CACHE = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("nextarm"))
_IMPORT = re.compile(r"^from (allocation[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk.

    No fast-math: a verifier has to repeat the server's arithmetic bit for bit.
    """
    # Numba notices edits to a function's own file only, so the folder is named after every file
    # that the function can reach. It is also writable where the package's own folder is not.
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_CACHE / _digest(function.__module__))
    try:
        # Inlining lets the compiler drop the counting of references, which halves a small loop.
        compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
        return cast(Function, compile_(function))
    finally:
        numba.config.CACHE_DIR = usual


@cache
def _digest(module: str) -> str:
    reached, waiting = {module}, [module]
    while waiting:
        found = _imports(waiting.pop()) - reached
        reached |= found
        waiting += found
    return hashlib.sha256("".join(map(_source, sorted(reached))).encode()).hexdigest()[:16]


@cache
def _imports(module: str) -> set[str]:
    found = set()
    for parent, names in _IMPORT.findall(_source(module)):
        found |= {parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))}
    return found


@cache
def _source(module: str) -> str:
    path = (_ROOT / module.replace(".", "/")).with_suffix(".py")
    return path.read_text(encoding="utf-8") if path.is_file() else ""
