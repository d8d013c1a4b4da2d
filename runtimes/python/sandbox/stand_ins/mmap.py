"""Memory maps, as copies. A write reaches the file at once, and a read takes its part afresh."""

import os
from collections.abc import Iterator
from typing import Any, Self

ACCESS_DEFAULT = 0
ACCESS_READ = 1
ACCESS_WRITE = 2
ACCESS_COPY = 3
MAP_SHARED = 1
MAP_PRIVATE = 2
MAP_ANON = MAP_ANONYMOUS = 32
PROT_READ = 1
PROT_WRITE = 2
ALLOCATIONGRANULARITY = PAGESIZE = 4096

error = OSError

_PIECE = 1 << 20
_FIRST_SEARCH = 256


class mmap:
    """A file's bytes, as a sequence and as a stream."""

    closed = False
    _number: int | None = None
    """A descriptor of the file, if the map is shared with it."""
    _views = 0
    """How many views may be writing to the copy, which must then not be read over."""

    def __init__(
        self,
        fileno: int,
        length: int,
        flags: int = MAP_SHARED,
        prot: int = PROT_READ | PROT_WRITE,
        access: int = ACCESS_DEFAULT,
        offset: int = 0,
        *,
        trackfd: bool = True,
    ) -> None:
        self._is_writable = access != ACCESS_READ and bool(prot & PROT_WRITE)
        self._offset = offset
        self._position = 0
        self._size = length if fileno == -1 else os.fstat(fileno).st_size
        if fileno == -1:
            self._bytes = bytearray(length)
            return
        if not self._size and not length:
            raise ValueError("cannot mmap an empty file")
        if offset + max(length, 1) > self._size:
            raise ValueError("mmap length is greater than file size")
        self._bytes = bytearray(length or self._size - offset)
        self._load(fileno, 0, len(self))
        if access == ACCESS_COPY or flags & MAP_PRIVATE:
            return
        if self._is_writable:
            try:
                os.pwrite(fileno, self._bytes[:1], offset)
            except OSError:
                raise PermissionError("the file is not open for writing") from None
        self._number = os.dup(fileno)

    @property
    def _data(self) -> bytearray:
        if self.closed:
            raise ValueError("mmap closed or invalid")
        return self._bytes

    def _load(self, number: int, start: int, stop: int) -> None:
        while start < stop:
            piece = os.pread(number, min(stop - start, _PIECE), self._offset + start)
            if not piece:
                return
            self._bytes[start : start + len(piece)] = piece
            start += len(piece)

    def _fresh(self, index: Any = slice(None)) -> bytearray:
        """The copy, with the file's present bytes at an index or a slice."""
        if self._number is not None and not self._views:
            self._load(self._number, *self._span(index))
        return self._data

    def _span(self, index: Any) -> tuple[int, int]:
        """The start and the end of the bytes that an index or a slice reaches."""
        places: Any = range(len(self))[index]
        if isinstance(places, int):
            return places, places + 1
        return (min(places[0], places[-1]), max(places[0], places[-1]) + 1) if places else (0, 0)

    def _save(self, start: int, stop: int) -> None:
        while self._number is not None and start < stop:
            piece = self._bytes[start : min(stop, start + _PIECE)]
            start += os.pwrite(self._number, piece, self._offset + start)

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[bytes]:
        return (bytes([byte]) for byte in self._fresh())

    def __buffer__(self, flags: int) -> memoryview:
        view = memoryview(self._fresh())
        if not self._is_writable:
            return view.toreadonly()
        self._views += 1
        return view

    def __release_buffer__(self, view: memoryview) -> None:
        if self._is_writable and not self.closed:
            self.flush()
            self._views -= 1

    def __getitem__(self, index: Any) -> Any:
        found = self._fresh(index)[index]
        return found if isinstance(found, int) else bytes(found)

    def __setitem__(self, index: Any, value: Any) -> None:
        if not self._is_writable:
            raise TypeError("mmap can't modify a readonly memory map.")
        if isinstance(index, slice) and len(range(len(self))[index]) != len(value):
            raise IndexError("mmap slice assignment is wrong size")
        self._fresh(index)[index] = value
        self._save(*self._span(index))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._number is not None:
            os.close(self._number)
        self._number = None
        self.closed = True

    __del__ = close

    def flush(self, offset: int = 0, size: int | None = None, /) -> None:
        if self._views:
            self._save(offset, len(self) if size is None else offset + size)

    def find(self, sub: Any, start: int | None = None, end: int | None = None, /) -> int:
        start, end, _ = slice(self._position if start is None else start, end).indices(len(self))
        # It reads twice as far each time, so that finding what is near reads little.
        reach = _FIRST_SEARCH
        while True:
            stop = min(start + reach, end)
            found = self._fresh(slice(start, stop)).find(sub, start, stop)
            if found >= 0 or stop == end:
                return found
            reach *= 2

    def rfind(self, sub: Any, start: int | None = None, end: int | None = None, /) -> int:
        start = self._position if start is None else start
        return self._fresh(slice(start, end)).rfind(sub, start, end)

    def move(self, dest: int, src: int, count: int, /) -> None:
        if min(dest, src, count) < 0 or max(dest, src) + count > len(self):
            raise ValueError("source, destination, or count out of range")
        self[dest : dest + count] = self[src : src + count]

    def read(self, n: int | None = None, /) -> bytes:
        data: bytes = self[self._position : None if n is None or n < 0 else self._position + n]
        self._position += len(data)
        return data

    def read_byte(self) -> int:
        if self._position >= len(self):
            raise ValueError("read byte out of range")
        return self.read(1)[0]

    def readline(self) -> bytes:
        end = self.find(b"\n")
        return self.read(None if end < 0 else end + 1 - self._position)

    def write(self, data: Any, /) -> int:
        piece = bytes(data)
        if self._position + len(piece) > len(self):
            raise ValueError("data out of range")
        self[self._position : self._position + len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def write_byte(self, byte: int, /) -> None:
        self.write([byte])

    def seek(self, pos: int, whence: int = os.SEEK_SET, /) -> int:
        position = pos + (0, self._position, len(self))[whence]
        if not 0 <= position <= len(self):
            raise ValueError("seek out of range")
        self._position = position
        return position

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def size(self) -> int:
        return self._size
