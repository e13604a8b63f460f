"""All that navgym takes from numba's undocumented parts. tests/test_internals.py checks each after an upgrade."""

import contextlib
import functools
import gc
import os
from collections.abc import Callable, Iterator
from typing import Any

import numba
from numba.core import caching, cgutils, codegen, compiler, event
from numba.core.registry import CPUDispatcher
from numba.cpython.unsafe import numbers

__all__ = ["Kernel", "cgutils", "config", "event", "reference_counting", "trailing_zeros"]

LONGEST_WAIT = 120.0  # seconds, for a process that may have been suspended

config: Any = numba.config  # CACHE_DIR is read when a function is decorated
trailing_zeros: Any = numbers.trailing_zeros


def reference_counting(is_on: bool) -> dict[str, bool]:
    """The option of `njit` without which a kernel counts no references, and cannot allocate."""
    return {"_nrt": is_on}


class Kernel(CPUDispatcher):
    """A jitted function that compiles faster, and survives a bad cache.

    Other kernels call a twin that has no Python wrapper, since for named tuples the wrapper is most of the code.
    """

    @classmethod
    def of(cls, function: Callable[..., Any], **options: Any) -> "Kernel":
        return cls(function, targetoptions={"nopython": True, "no_cfunc_wrapper": True, **options})

    def use_cache(self, on_failure: Callable[[Exception], None], on_miss: Callable[[], None]) -> None:
        """Raises RuntimeError if there is no folder to write to."""
        self._cache = _ForgivingCache(self.py_func, on_failure, on_miss)

    @property
    def is_uncached(self) -> bool:
        """Whether it has a cache, and nothing in it."""
        return isinstance(self._cache, _ForgivingCache) and self._cache.is_empty()

    @functools.cached_property
    def _twin(self) -> Any:
        options = self.targetoptions | {"nogil": False, "no_cpython_wrapper": True}
        return _Twin(self.py_func, targetoptions=options, pipeline_class=_TwinCompiler)

    @property
    def _numba_type_(self) -> Any:
        return self._twin._numba_type_

    def compile(self, sig: Any) -> Any:
        was_collecting = gc.isenabled()
        gc.disable()  # the compiler makes millions of objects that live until it ends
        try:
            with self._cache.turn() if self.is_uncached else contextlib.nullcontext():
                return super().compile(sig)
        finally:
            if was_collecting:
                gc.enable()


class _Twin(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Else each constant that is passed would compile it again."""
        return super().get_call_template([numba.types.unliteral(each) for each in args], kws)


class _TwinCompiler(compiler.Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        super().__init__(typing, target, _LinkedLibrary(target.codegen(), "twin"), *others)


class _LinkedLibrary(codegen.JITCodeLibrary):
    """Code that only runs as a copy within its callers, which optimise it and turn it into machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        whole: Any = self._final_module  # type: ignore[has-type]
        self._final_module = whole.clone()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()
        self._final_module = whole


class _ForgivingCache(caching.FunctionCache):
    def __init__(
        self, function: Callable[..., Any], on_failure: Callable[[Exception], None], on_miss: Callable[[], None]
    ) -> None:
        super().__init__(function)
        self._on_failure, self._on_miss = on_failure, on_miss
        self.index_path: str = self._cache_file._index_path

    def is_empty(self) -> bool:
        """Also if all that it holds is of an older source, or damaged."""
        try:
            return not self._cache_file._load_index()
        except Exception:
            return True

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Wait while another process compiles this kernel, so as to load it instead."""
        import filelock

        self._on_miss()
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError, NotImplementedError):  # its timeout is an OSError too
                stack.enter_context(filelock.FileLock(f"{self.index_path}.lock", timeout=LONGEST_WAIT))
            yield

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            loaded = super().load_overload(sig, target_context)
        except Exception:  # a damaged pickle can raise anything
            self._drop_index()
            loaded = None
        if loaded is None:
            self._on_miss()
        return loaded

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception as error:
            self._drop_index()  # it is written first, and may now point at the code of an older source
            self._on_failure(error)

    def _drop_index(self) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self.index_path)
