"""A file for HDF5 to write to, which leaves nothing behind however the process ends."""

import contextlib
import io
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")


class Spool(io.RawIOBase):
    """It has no name. HDF5 crashes after a write that fails, so that write and all later ones go to memory."""

    def __init__(self, folder: Path) -> None:
        self._file: Any = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115 (`close` closes it)
        self._error: OSError | None = None
        self._unsaved: list[tuple[int, bytes]] = []  # by offset, in the order of their writing
        self._offset = self.size = 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._offset = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._offset, os.SEEK_END: self.size}[whence]
        return self._offset

    def write(self, data: Any) -> int:
        content = bytes(data)
        if self._error is None:
            self._save(content)
        if self._error is not None:
            self._unsaved.append((self._offset, content))
        self._offset += len(content)
        self.size = max(self.size, self._offset)
        return len(content)

    def readinto(self, buffer: Any) -> int:
        start, end = self._offset, min(self._offset + len(buffer), max(self.size, self._offset))
        self._file.seek(start)
        content = bytearray(self._file.read(end - start).ljust(end - start, b"\0"))
        for offset, unsaved in self._unsaved:
            low, high = max(start, offset), min(end, offset + len(unsaved))
            if low < high:
                content[low - start : high - start] = unsaved[low - offset : high - offset]
        memoryview(buffer)[: len(content)] = content
        self._offset = end
        return len(content)

    def truncate(self, size: int | None = None) -> int:
        self.size = self._offset if size is None else size
        return self.size

    def close(self) -> None:
        self._file.close()
        super().close()

    @contextlib.contextmanager
    def holding_signals(self) -> Iterator[None]:
        """HDF5 hangs if Ctrl-C or SIGTERM raises within a write, so they only end the items, and are raised after."""
        is_main = threading.current_thread() is threading.main_thread()
        held: list[int] = []

        def hold(number: int, _: object) -> None:
            held.append(number)
            self._error = InterruptedError()

        before = {number: signal.signal(number, hold) for number in (signal.SIGINT, signal.SIGTERM) if is_main}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
            if held:
                signal.raise_signal(held[0])

    def while_whole(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, until a write has failed."""
        for item in items:
            if self._error is not None:
                return
            yield item

    def require_whole(self) -> None:
        if self._error is not None:
            raise self._error

    def copy_to(self, path: Path) -> None:
        self.seek(0)
        with path.open("wb") as file:
            shutil.copyfileobj(self, file)

    def _save(self, content: bytes) -> None:
        try:
            self._file.seek(self._offset)
            while content:
                content = content[self._file.write(content) :]
        except OSError as error:
            self._error = error
