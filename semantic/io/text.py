"""Which encoding a file's bytes are in."""

import codecs
import math
import re
from typing import IO

_CHUNK_BYTES = 1 << 16


class NotTextError(Exception):
    def __init__(self, line: int, encoding: str) -> None:
        super().__init__(f"this is not {encoding} text")
        self.line = line


def find_encoding(stream: IO[bytes], declared: str | None = None) -> str:
    """A codec that reads all of the stream, which is never held whole. It is UTF-8 wherever that fits."""
    encoding = codecs.lookup(declared or "utf-8").name
    # UTF-16 can pass for UTF-8 with NULs. One further down is only a stray, as fixed-width exports leave.
    is_wide = not declared and 0 in stream.readline(_CHUNK_BYTES) + stream.read(1)
    line = 1 if is_wide else _first_misfit(stream, encoding)
    candidates = ["utf_16", "utf_16_le", "utf_16_be"] if is_wide else ["utf_16", "cp1252"]
    if line and not declared and (guess := _guess(stream, candidates)):
        encoding, line = guess, _first_misfit(stream, guess)
    if line:
        raise NotTextError(line, encoding)
    return encoding


def _guess(stream: IO[bytes], candidates: list[str]) -> str | None:
    from charset_normalizer import from_bytes

    stream.seek(0)
    # Its default threshold for odd-looking text refuses ordinary Swedish.
    matches = from_bytes(stream.read(_CHUNK_BYTES), cp_isolation=candidates, threshold=math.inf)
    # A wrong reading of UTF-16 or UTF-32 has no space, colon or line end before its first NUL.
    texts = (match for match in matches if re.match("[^\0]*[\r\n :]", str(match)))
    guess = next((codecs.lookup(match.encoding).name for match in texts), None)
    stream.seek(0)
    return None if guess == "cp1252" and any(map(_is_utf_8, stream)) else guess


def _is_utf_8(line: bytes) -> bool:
    """Windows-1252 takes almost any bytes, and would garble such a line."""
    return not line.isascii() and line.decode(errors="ignore").encode() == line


def _first_misfit(stream: IO[bytes], encoding: str) -> int | None:
    """The first line that is not text in `encoding`."""
    stream.seek(0)
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        while chunk := stream.read(_CHUNK_BYTES):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].count(b"\n")
    except UnicodeError:  # A declared `utf-16` without its byte order mark.
        return line
    return None
