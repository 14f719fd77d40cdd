"""Which encoding a file's bytes are in."""

import codecs
import math
import re
from typing import IO

_CHUNK_BYTES = 1 << 16
_BESIDES_UTF_8 = ["utf_16", "utf_16_le", "utf_16_be", "cp1252"]


class NotTextError(Exception):
    def __init__(self, line: int, encoding: str) -> None:
        super().__init__(f"this is not {encoding} text")
        self.line = line


def find_encoding(stream: IO[bytes], declared: str | None = None) -> str:
    """A codec that reads all of the stream, which is never held whole. It is UTF-8 wherever that fits."""
    encoding = codecs.lookup(declared or "utf-8").name
    line = _first_misfit(stream, encoding, allows_nul=bool(declared))
    if line and not declared and (guess := _guess(stream)):
        encoding, line = guess, _first_misfit(stream, guess)
    if line:
        raise NotTextError(line, encoding)
    return encoding


def _guess(stream: IO[bytes]) -> str | None:
    from charset_normalizer import from_bytes

    stream.seek(0)
    # Its default threshold for odd-looking text refuses ordinary Swedish.
    matches = from_bytes(stream.read(_CHUNK_BYTES), cp_isolation=_BESIDES_UTF_8, threshold=math.inf)
    # Nearly any bytes can be read as UTF-16, but a wrong reading has no punctuation, or is full of NULs.
    texts = (match for match in matches if re.search("[\r\n:]", str(match)) and "\0" not in str(match))
    guess = next((codecs.lookup(match.encoding).name for match in texts), None)
    stream.seek(0)
    return None if guess == "cp1252" and any(map(_would_be_garbled, stream)) else guess


def _would_be_garbled(line: bytes) -> bool:
    """Windows-1252 takes almost any bytes, even a line of UTF-8 or a word in another alphabet."""
    is_utf_8 = not line.isascii() and line.decode(errors="ignore").encode() == line
    return is_utf_8 or bool(re.search(rb"[\xc0-\xff]{5}", line))


def _first_misfit(stream: IO[bytes], encoding: str, *, allows_nul: bool = False) -> int | None:
    """The first line that is not text in `encoding`."""
    stream.seek(0)
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        while chunk := stream.read(_CHUNK_BYTES):
            text = decoder.decode(chunk)
            if "\0" in text and not allows_nul:
                return line + text.partition("\0")[0].count("\n")
            line += text.count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].count(b"\n")
    except UnicodeError:  # A declared `utf-16` without its byte order mark.
        return line
    return None
