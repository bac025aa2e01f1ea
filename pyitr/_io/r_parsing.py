"""rdata's parser, with a short cut for columns of text, on which it spends nearly all its time."""

import bz2
import gzip
import lzma
import re
import struct
from pathlib import Path
from typing import Any

from rdata import parser
from rdata.parser._xdr import ParserXDR

_PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZ": bz2, b"\xfd7": lzma}
_BINARY = re.compile(rb"(RDX[23]\n)?X\n")
_STRING_HEAD = struct.Struct(">Ii")
"""Its flags, and its length or -1 for NA (R Internals, 1.8)."""
_PLAIN_STRING, _TYPE_AND_ATTRIBUTES = parser.RObjectType.CHAR.value, 0x7FF


def parse(file: Path, constructors: Any) -> parser.RData:
    raw = file.read_bytes()
    raw = _PACKED[raw[:2]].decompress(raw) if raw[:2] in _PACKED else raw
    if not (opening := _BINARY.match(raw)):
        extension = ".rds" if file.suffix.lower() == ".rds" else ".rda"
        return parser.parse_data(raw, altrep_constructor_dict=constructors, extension=extension)
    reader = _QuickXDR(raw[opening.end() :], constructors)
    parsed = reader.parse_all()
    reader.check_complete()
    return parsed


class _QuickXDR(ParserXDR):
    def __init__(self, raw: bytes, constructors: Any) -> None:
        super().__init__(memoryview(raw), expand_altrep=True, altrep_constructor_dict=constructors)
        self._raw = raw

    def _parse_vector_value(self, *context: Any, **named: Any) -> list[parser.RObject]:
        """A string that recurs is parsed once."""
        length, raw, unpack = self.parse_int(), self._raw, _STRING_HEAD.unpack_from
        items, at, last = [], self.file.tell(), len(raw) - _STRING_HEAD.size
        known: dict[bytes, parser.RObject] = {}
        for _ in range(length):
            flags, size = unpack(raw, at) if at <= last else (0, 0)
            is_string = flags & _TYPE_AND_ATTRIBUTES == _PLAIN_STRING
            key = raw[at : at + 8 + (size if size > 0 else 0)] if is_string else b""
            if key in known:
                items.append(known[key])
                at += len(key)
                continue
            self.file.seek(at)
            items.append(self.parse_R_object(*context, **named))
            at = self.file.tell()
            if is_string:
                known[key] = items[-1]
        self.file.seek(at)
        return items
