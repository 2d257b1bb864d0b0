"""Parses protobuf's text format by the grammar of the C++ parser, which the loader uses.

Python's own parser has another grammar, and takes a hundred bytes of memory for each byte of a string.
What only Python accepts is read too, and the first such place is noted.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from google.protobuf import message_factory
from google.protobuf.descriptor import FieldDescriptor

from tfacts.formats.arrival import Objection
from tfacts.formats.messages import Message, new_message, pool
from tfacts.support.diagnostics import InputError
from tfacts.support.files import decode, encode
from tfacts.support.limits import check_depth

_TOKEN = re.compile(
    rb"""(?:\s++|\#[^\n]*+)*+
    (?: \xc2\xa0  # a no-break space
      | ( [A-Za-z_]\w*+ | \.?\d(?:[eE][-+]|[\w.])*+ | "(?:[^"\\\n]++|\\.)*+" | '(?:[^'\\\n]++|\\.)*+' | . | \Z ) )""",
    re.VERBOSE,
)
_CLOSERS = {b"{": b"}", b"<": b">"}
_INTEGER = re.compile(rb"0[xX][0-9a-fA-F]+|(0[0-7]*)|[1-9]\d*")
_DECIMAL = rb"(?:0|[1-9]\d*+)(?:\.\d*+)?(?:e[-+]?\d++)?"
_FLOAT = re.compile(rb"(?:%s|\.\d++(?:e[-+]?\d++)?)f?|inf|infinity|nan" % _DECIMAL, re.IGNORECASE)
_BOOLEANS = {b"true": True, b"True": True, b"t": True, b"false": False, b"False": False, b"f": False}
_ANY_HOSTS = (b"type.googleapis.com", b"type.googleprod.com")
# Python's codec reads the first kind of escape as C++ does.
_STRING_PART = re.compile(
    rb"""(?P<plain>(?:[^\\]++|\\[0-3abfnrtv\\'"]|\\x[0-9a-fA-F]{2})++)
    | \\(?P<octal>[0-7]{1,3}) | \\[xX](?P<hex>[0-9a-fA-F]{1,2}) | \\(?P<mark>\?)
    | (?P<units>(?:\\u[0-9a-fA-F]{4})++) | \\U(?P<point>00[01][0-9a-fA-F]{5}) | \\""",
    re.VERBOSE,
)
_LONGEST_QUOTE = 40


def parse_text(place: str, data: bytes, kind: str, may_quote: bool) -> tuple[Message, Objection | None]:
    """The message of this kind, and the first thing that the C++ parser would refuse."""
    objection = None
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        objection = Objection(1, "a byte order mark" if data.startswith(b"\xef") else "the byte order mark of UTF-16")
        data = encode(decode(data, place))
    if b"\n" not in data and b"\r" in data:
        data = data.replace(b"\r", b"\n")
        if re.match(rb"\s*#", data):
            objection = objection or Objection(1, "a comment that no line feed ends")
    parser, message = _Parser(place, data, kind, may_quote), new_message(kind)
    parser.read_fields(message, b"", 0)
    if (offset := data.find(b"\0")) >= 0:
        parser.object_to("a null byte", offset)
    return message, objection or parser.objection


class _Field(NamedTuple):
    descriptor: Any
    name: str
    is_repeated: bool
    is_map: bool
    read: Callable[[_Parser, Any], Any] | None  # None for a message


@cache
def _fields(descriptor: Any) -> dict[bytes, _Field]:
    readers: dict[int, Callable[[_Parser, Any], Any] | None] = {
        FieldDescriptor.TYPE_MESSAGE: None,
        FieldDescriptor.TYPE_STRING: _Parser.read_string,
        FieldDescriptor.TYPE_BYTES: _Parser.read_bytes,
        FieldDescriptor.TYPE_FLOAT: _Parser.read_float,
        FieldDescriptor.TYPE_DOUBLE: _Parser.read_float,
        FieldDescriptor.TYPE_BOOL: _Parser.read_boolean,
        FieldDescriptor.TYPE_ENUM: _Parser.read_enum,
    }
    return {
        each.name.encode(): _Field(
            each,
            each.name,
            is_repeated=each.default_value == [],
            is_map=each.message_type is not None and each.message_type.GetOptions().map_entry,
            read=readers.get(each.type, _Parser.read_integer),
        )
        for each in descriptor.fields
    }


@cache
def _number_run(separator: bytes, is_float: bool) -> re.Pattern[bytes]:
    """Plain numbers that each follow the separator. The bound keeps the list of their texts small."""
    number = _DECIMAL if is_float else rb"(?:0|[1-9]\d{0,17}+)"
    return re.compile(rb"(?:\s*+%s\s*+-?%s(?=[\s,\]])){1,4096}+" % (separator, number))


class _Parser:
    def __init__(self, place: str, data: bytes, kind: str, may_quote: bool) -> None:
        self._place, self._data, self._kind, self._may_quote = place, data, kind, may_quote
        self._token = b""  # The next token, which is empty at the end.
        self._start = self._end = 0  # where that token lies
        self._previous_start = self._previous_end = 0
        self._deepest = 0
        self.objection: Objection | None = None
        self._advance()

    def _advance(self) -> bytes:
        """Move on, and return the token that was passed."""
        passed, self._previous_start, self._previous_end = self._token, self._start, self._end
        while (match := _TOKEN.match(self._data, self._end)) and match.lastindex is None:
            self._end = match.end()
            self.object_to("a no-break space", self._end)
        assert match is not None
        self._token, (self._start, self._end) = match[1], match.span(1)
        return passed

    def _accept(self, token: bytes) -> bool:
        return self._token == token and bool(self._advance())

    def _expect(self, token: bytes) -> None:
        if not self._accept(token):
            raise self._unexpected(f"'{token.decode()}'")

    def _line(self, offset: int) -> int:
        return self._data.count(b"\n", 0, offset) + 1

    def _position(self, offset: int) -> str:
        before = self._data[self._data.rfind(b"\n", 0, offset) + 1 : offset]
        return f"{self._place}:{self._line(offset)}:{len(before.decode(errors='replace')) + 1}"

    def _error(self, cause: str, offset: int) -> InputError:
        return InputError(self._position(offset), f"this {self._kind} is malformed or truncated: {cause}")

    def _unexpected(self, wanted: str) -> InputError:
        if not self._token:
            found = ", found the end of the file"
        elif self._token in (b'"', b"'"):
            found = ", found a string that is not closed"
        else:
            found = f", found {self._token[:_LONGEST_QUOTE].decode(errors='replace')!r}" if self._may_quote else ""
        return self._error(f"expected {wanted}{found}", self._start)

    def object_to(self, cause: str, offset: int) -> None:
        self.objection = self.objection or Objection(self._line(offset), cause)

    def read_fields(self, message: Message, closer: bytes, depth: int) -> None:
        fields = _fields(message.DESCRIPTOR)
        while self._token != closer:
            if field := fields.get(self._token):
                self._read_field(message, field, depth)
            elif self._token == b"[" and message.DESCRIPTOR.full_name == "google.protobuf.Any":
                self._read_any(message, depth)
            else:
                raise self._unexpected(f"a field of {message.DESCRIPTOR.name}")
            if self._token in (b",", b";"):
                self._advance()
        self._advance()

    def _read_field(self, message: Message, field: _Field, depth: int) -> None:
        if not field.is_repeated and _is_set(message, field):
            self.object_to(f"a second value in the place of '{field.name}'", self._start)
        name = self._advance()
        if not self._accept(b":") and field.read:
            raise self._unexpected("':'")
        if not (field.is_repeated and self._accept(b"[")):
            self._read_value(message, field, name + b":", depth)
        elif not self._accept(b"]"):
            self._read_value(message, field, b",", depth)
            while self._accept(b","):
                self._read_value(message, field, b",", depth)
            self._expect(b"]")

    def _read_value(self, message: Message, field: _Field, separator: bytes, depth: int) -> None:
        if field.read is None:
            self._read_child(getattr(message, field.name), field, depth)
            return
        start = self._start
        try:
            if not field.is_repeated:
                setattr(message, field.name, field.read(self, field.descriptor))
                return
            values = getattr(message, field.name)
            values.append(field.read(self, field.descriptor))
            if field.read in (_Parser.read_float, _Parser.read_integer):
                self._read_more_numbers(values, separator, field.read is _Parser.read_float)
        except (ValueError, OverflowError):
            raise self._error(f"a value of '{field.name}' is out of range", start) from None

    def _read_more_numbers(self, values: Any, separator: bytes, is_float: bool) -> None:
        """Take the rest of a long list in bulk."""
        end = self._previous_end
        while run := _number_run(separator, is_float).match(self._data, end):
            values.extend(map(float if is_float else int, run[0].split(separator)[1:]))
            end = run.end()
        if end != self._previous_end:
            self._end = end
            self._advance()

    def _read_child(self, holder: Any, field: _Field, depth: int) -> None:
        if not field.is_map:
            self._read_message(holder.add() if field.is_repeated else holder, depth)
            return
        entry = holder.GetEntryClass()()
        self._read_message(entry, depth)
        if _fields(entry.DESCRIPTOR)[b"value"].read:
            holder[entry.key] = entry.value
        else:
            holder[entry.key].CopyFrom(entry.value)

    def _read_message(self, message: Message, depth: int) -> None:
        if self._token not in _CLOSERS:
            raise self._unexpected("'{'")
        if depth == self._deepest:
            self._deepest += 1
            check_depth(self._deepest, self._position(self._start), "this")
        message.SetInParent()
        self.read_fields(message, _CLOSERS[self._advance()], depth + 1)

    def _read_any(self, message: Message, depth: int) -> None:
        start, url = self._start, bytearray()
        self._advance()
        while self._token not in (b"]", b""):
            url += self._advance()
        self._expect(b"]")
        self._accept(b":")
        host, _, name = url.rpartition(b"/")
        try:
            packed = message_factory.GetMessageClass(pool().FindMessageTypeByName(name.decode("ascii")))()
        except (KeyError, ValueError):
            raise self._error("the type of this Any is not one that a SavedModel is made of", start) from None
        if host not in _ANY_HOSTS or message.type_url or message.value:
            self.object_to("an Any with an unknown prefix or a second value", start)
        self._read_message(packed, depth)
        message.type_url, message.value = url.decode(errors="replace"), packed.SerializeToString(deterministic=True)

    def _read_sign(self) -> int:
        if self._accept(b"+"):
            self.object_to("a plus sign", self._previous_start)
        return -1 if self._accept(b"-") else 1

    def read_integer(self, _: Any) -> int:
        sign, match = self._read_sign(), _INTEGER.fullmatch(self._token)
        try:
            value = int(self._token, 8 if match and match[1] else 0)
        except ValueError:
            raise self._unexpected("a whole number") from None
        self._pass_number(match)
        return sign * value

    def read_float(self, _: Any) -> float:
        sign, match = self._read_sign(), _FLOAT.fullmatch(self._token)
        try:
            value = float(re.sub(rb"(?i)(?<!in)f+$", b"", self._token))
        except ValueError:
            raise self._unexpected("a number") from None
        self._pass_number(match)
        return value if sign > 0 else -value

    def _pass_number(self, match: re.Match[bytes] | None) -> None:
        if match is None:
            self.object_to("a number in Python's spelling", self._start)
        self._advance()

    def read_boolean(self, field: Any) -> bool:
        if self._token in _BOOLEANS:
            return _BOOLEANS[self._advance()]
        if not re.fullmatch(rb"(?:0[xX])?0*[01]", self._token):
            raise self._unexpected("true or false")
        return bool(self.read_integer(field))

    def read_enum(self, field: Any) -> int:
        if not self._token[:1].isalpha():
            return self.read_integer(field)
        value = field.enum_type.values_by_name.get(self._token.decode())
        if value is None:
            raise self._unexpected(f"a value of {field.enum_type.name}")
        self._advance()
        return int(value.number)

    def read_string(self, field: Any) -> str:
        """C++ takes any bytes in a text, but a message here can hold only UTF-8."""
        return self.read_bytes(field).decode(errors="backslashreplace")

    def read_bytes(self, _: Any) -> bytes:
        if not self._is_at_string():
            raise self._unexpected("a string")
        value = bytearray()
        while self._is_at_string():
            for part in _STRING_PART.finditer(self._token, 1, len(self._token) - 1):
                if part.lastgroup is None:
                    self.object_to("an unknown escape", self._start)
                value += _unescape(part)
            self._advance()
        return bytes(value)

    def _is_at_string(self) -> bool:
        return len(self._token) > 1 and self._token[0] in b"\"'"


def _is_set(message: Message, field: _Field) -> bool:
    if group := field.descriptor.containing_oneof:
        return message.WhichOneof(group.name) is not None
    return bool(message.HasField(field.name) if field.descriptor.has_presence else getattr(message, field.name))


def _unescape(part: re.Match[bytes]) -> bytes:
    text = part[part.lastgroup or 0]
    match part.lastgroup:
        case "plain":
            return text.decode("unicode_escape").encode("latin-1")
        case "octal" | "hex":
            return bytes([int(text, 8 if part.lastgroup == "octal" else 16) & 0xFF])
        case "units":
            units = bytes.fromhex(text.replace(b"\\u", b"").decode())
            return units.decode("utf-16-be", "surrogatepass").encode("utf-8", "surrogatepass")
        case "point":
            return chr(int(text, 16)).encode("utf-8", "surrogatepass") if int(text, 16) < 0x110000 else part[0]
    return text
