"""How kernels are compiled, cached and spread over the cores."""

import contextlib
import functools
import hashlib
import logging
import os
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar, cast

import loky
import numba

from navgym.numba_internals import Kernel, config, reference_counting
from navgym.progress import announce_compiling

Function = TypeVar("Function", bound=Callable[..., Any])

_thread_limit: int | None = None


def kernel(function: Function) -> Function:
    """Compile a function that may allocate arrays."""
    return _compile(function)


def lean_kernel(function: Function) -> Function:
    """Compile a function that neither allocates nor returns arrays.

    It counts no references, which otherwise costs more than the geometry when arrays pass between small functions.
    """
    return _compile(function, allocates=False)


def vector_kernel(function: Function) -> Function:
    """A lean kernel whose loops may be reordered into SIMD. It must never meet an infinity or a NaN."""
    return _compile(function, allocates=False, fastmath=True)


def inline_kernel(function: Function) -> Function:
    """A few lines of arithmetic that must melt into the loops that call it. It must never meet an infinity."""
    return _compile(function, allocates=False, fastmath=True, forceinline=True)


def by_first_argument(kernels: Mapping[type, Callable[..., Any]]) -> Callable[..., Any]:
    """A function for kernels to call, which becomes one of these by the class of its first argument, a named tuple."""

    def chosen(first: Any, *others: Any) -> Any:
        return kernels[type(first)](first, *others)

    options: Any = reference_counting(False)

    @numba.extending.overload(chosen, jit_options=options, strict=False)
    def _(first: Any, *others: Any) -> Any:
        own = kernels[first.instance_class]
        return lambda first, *others: own(first, *others)

    return chosen


def _compile(function: Function, allocates: bool = True, **options: Any) -> Function:
    if config.DISABLE_JIT:
        return function
    # numba notices changes to a kernel's own file only, and names the cache after the function.
    function.__qualname__ += "_" + _imported_source_digest(function.__module__)
    jitted = Kernel.of(function, nogil=True, error_model="numpy", **reference_counting(allocates), **options)
    try:
        jitted.use_cache(_warn_of_cache, announce_compiling)
    except RuntimeError:  # neither the package's folder nor the home is writable
        with contextlib.suppress(RuntimeError, OSError), _cache_in_temporary_folder():
            jitted.use_cache(_warn_of_cache, announce_compiling)
    return cast(Function, jitted)


def is_uncached(function: Any) -> bool:
    """Whether a kernel has yet to be compiled, and another process could do that for this one."""
    return isinstance(function, Kernel) and not function.signatures and function.is_uncached


def _warn_of_cache(error: Exception) -> None:
    _warn_once(
        f"Compiled kernels cannot be saved ({getattr(error, 'strerror', None) or error}), so each start is slow."
    )


@functools.cache
def _warn_once(message: str) -> None:
    logging.getLogger("navgym").warning(message)


@contextlib.contextmanager
def _cache_in_temporary_folder() -> Iterator[None]:
    """numba runs what it finds in its cache, so the folder must be this user's alone."""
    if not hasattr(os, "getuid"):
        raise PermissionError("The owner of a folder cannot be checked here.")
    folder = Path(tempfile.gettempdir()) / f"navgym-kernels-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private.")
    before, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        yield
    finally:
        config.CACHE_DIR = before


@functools.cache
def _imported_source_digest(module: str) -> str:
    """A hash of the files whose kernels `module` imports by name, and of theirs in turn."""
    values = list(vars(sys.modules[module]).values())
    callees = {value.py_func.__module__ for value in values if numba.extending.is_jitted(value)} - {module}
    digest = hashlib.sha256()
    for callee in sorted(callees):
        digest.update(Path(str(sys.modules[callee].__file__)).read_bytes())
        digest.update(_imported_source_digest(callee).encode())
    return digest.hexdigest()[:8]


def core_count() -> int:
    """The cores to use: all that this process may, unless NAVGYM_THREADS or `limit_threads` says fewer."""
    return _thread_limit or _allowed_cores()


@functools.cache
def _allowed_cores() -> int:
    wanted = os.environ.get("NAVGYM_THREADS", "")
    if wanted.isdecimal() and int(wanted) > 0:
        return int(wanted)
    return loky.cpu_count()  # it follows the process's affinity and a container's quota


@contextlib.contextmanager
def limit_threads(count: int) -> Iterator[None]:
    global _thread_limit
    before, _thread_limit = _thread_limit, count
    try:
        yield
    finally:
        _thread_limit = before


@functools.cache
def _workers(process: int) -> ThreadPoolExecutor:
    """One pool per process id, since threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="navgym")


def run_on_cores(work: Callable[..., object], count: int, *arguments: object, grain: int = 256) -> None:
    """Call `work(first, end, *arguments)` on slices of `range(count)` that hold at least `grain` items each.

    Plain threads stand in for numba's `prange`, which compiles slowly, resets torch's thread count and breaks forks.
    """
    parts = min(core_count(), count // grain)
    if parts <= 1:
        work(0, count, *arguments)
        return
    cuts = [count * part // parts for part in range(parts + 1)]
    pool = _workers(os.getpid())
    others = [pool.submit(work, cuts[part], cuts[part + 1], *arguments) for part in range(1, parts)]
    try:
        work(0, cuts[1], *arguments)
    finally:
        for other in others:
            other.result()
