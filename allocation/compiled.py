"""How this package compiles its functions."""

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
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder(function.__module__))
    try:
        # Inlining lets the compiler drop the counting of references, which halves a small loop.
        compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
        return cast(Function, compile_(function))
    finally:
        numba.config.CACHE_DIR = usual


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no array, and calls none that does. Numba refuses it otherwise.

    Each call of a plain kernel counts references to its arrays, atomically. Through the layers of
    an index lookup that takes longer than the lookup.
    """
    compiled = kernel(function)
    cast(Any, compiled).targetoptions["_nrt"] = False
    return compiled


@cache
def cache_folder(module: str) -> Path:
    """Writable where the package's own folder is not, and named after all that a module reaches.

    Numba itself notices edits to a function's own file only.
    """
    reached, waiting = {module}, [module]
    while waiting:
        found = _imports(waiting.pop()) - reached
        reached |= found
        waiting += found
    source = "".join(map(_source, sorted(reached)))
    return _CACHE / hashlib.sha256(source.encode()).hexdigest()[:16]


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
