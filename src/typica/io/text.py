"""Files as blocks of bytes, unpacked and turned into UTF-8."""

import codecs
import gzip
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import Any

from typica.base.errors import InputError
from typica.base.progress import report_progress
from typica.io import limits
from typica.io.sources import STDIN

BLOCK_BYTES = 8 * 2**20


def display_name(path: str) -> str:
    return "standard input" if path == STDIN else os.fsencode(path).decode(errors="replace")


def byte_blocks(path: str) -> Iterator[bytes]:
    """Yield the bytes of a file or of standard input, unpacking gzip."""
    name = display_name(path)
    try:
        opened: Any = nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb")  # noqa: SIM115
        with opened as file:
            size = os.path.getsize(path) if os.path.isfile(path) else None
            counter: Any = _Counter(file)
            stream = gzip.GzipFile(fileobj=counter) if file.peek(2)[:2] == b"\x1f\x8b" else counter
            unpacked = 0
            while block := stream.read(BLOCK_BYTES):
                unpacked += len(block)
                if unpacked >= BLOCK_BYTES and unpacked > limits.MOST_EXPANSION * counter.count:
                    raise limits.unpacks_too_far(name)
                yield block
                report_progress(f"Reading {name}", counter.count, size)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name}: the gzip data is damaged ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(f"{name}: cannot be read ({error.strerror}).") from error


class _Counter:
    def __init__(self, file: Any) -> None:
        self.file, self.count = file, 0

    def read(self, size: int) -> bytes:
        data = self.file.read(size)
        self.count += len(data)
        return data


def utf8_blocks(
    blocks: Iterable[bytes], name: str, encoding: str | None, notes: list[str] | None = None
) -> Iterator[bytes]:
    """Yield the text as UTF-8. Plain ASCII says nothing of the encoding, so it passes as it is.

    A code page can only be guessed, so the guess is added to `notes`.
    """
    decoder = None
    try:
        for block in blocks:
            if encoding is None and block.isascii() and b"\0" not in block:
                yield block
                continue
            first = decoder is None
            if encoding is None:
                encoding = detect_encoding(block)
                if notes is not None and not encoding.lower().startswith("utf"):
                    notes.append(
                        f"Read {name} as {encoding}. If letters look wrong, use --encoding."
                    )
            decoder = decoder or decoder_for(encoding)
            text = decoder.decode(block)
            yield (text.removeprefix("\ufeff") if first else text).encode()
        if decoder:
            decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise InputError(
            f"{name}: this is not text in {encoding} ({getattr(error, 'reason', error)}). "
            "If it is a text file, name its encoding with --encoding."
        ) from error


def detect_encoding(data: bytes) -> str:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(data, max_bytes=len(data), encoding_era=era)["encoding"] or "utf-8"


def decoder_for(encoding: str) -> codecs.IncrementalDecoder:
    try:
        b" ".decode(encoding, "ignore")  # Refuses codecs that are not for text, such as base64.
        return codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Try utf-8, utf-16 or cp1252.") from None


def whole_lines(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Regroup blocks so that each ends with a line end."""
    rest = b""
    for block in blocks:
        # A final CR may be half of a CRLF.
        cut = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if cut:
            yield rest + memoryview(block)[:cut] if rest or cut < len(block) else block
        rest = block[cut:] if cut else rest + block
        if len(rest) > limits.MOST_LINE_BYTES:
            raise InputError(
                f"{name}: a line is longer than the limit of {limits.MOST_LINE_BYTES >> 20} MB. "
                "Check that this is a text file with line breaks."
            )
    if rest:
        yield rest + b"\n"


def joined(blocks: Iterable[bytes], name: str) -> bytes:
    parts, size = [], 0
    for block in blocks:
        size += len(block)
        if size > limits.MOST_WHOLE_BYTES:
            raise limits.too_large_whole(name)
        parts.append(block)
    return b"".join(parts)


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """Return the text of a file, or of standard input for `-`."""
    path = os.fspath(path)
    name = display_name(path)
    return joined(utf8_blocks(byte_blocks(path), name, encoding), name).decode()
