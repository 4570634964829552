"""PyMySQL's connection, made quicker at connecting, writing values and reading rows, and with fewer round trips.

The driver has no public hooks for these, so this replaces some of its own methods. pyproject.toml bounds its version.
"""

import re
import ssl
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pymysql.connections import Connection, MySQLResult
from pymysql.protocol import FieldDescriptorPacket, MysqlPacket

_PLAIN = re.compile(r"[\w (),./:=@#*+-]*+")  # text that needs no escape
_NULL = 251  # a lower first byte is the length of a value
_LENGTH_BYTES = {252: 2, 253: 3, 254: 8}
_UNVERIFIED = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_UNVERIFIED.check_hostname, _UNVERIFIED.verify_mode = False, ssl.CERT_NONE
# Each result describes its columns again, which costs more to read than a few rows do.
_column = lru_cache(maxsize=2048)(FieldDescriptorPacket)


class _Result(MySQLResult):  # type: ignore[misc]
    def _get_descriptions(self) -> None:
        super()._get_descriptions()
        self._readers = [_reader(*each) for each in self.converters]

    def _read_row_from_packet(self, packet: Any) -> tuple[Any, ...]:
        data, end = packet.get_all_data(), 0
        row: list[Any] = []
        for read in self._readers:
            length, start = data[end], end + 1
            if length == _NULL:
                row.append(None)
                end = start
                continue
            if length > _NULL:
                start += _LENGTH_BYTES[length]
                length = int.from_bytes(data[end + 1 : start], "little")
            end = start + length
            row.append(read(data[start:end]))
        return tuple(row)


@lru_cache
def _reader(encoding: str | None, convert: Callable[[Any], Any] | None) -> Callable[[bytes], Any]:
    """One call for each value. The connection's text is UTF-8, and the rest is ASCII."""
    if encoding is None or convert is int:
        return convert or bytes
    return (lambda value: convert(value.decode())) if convert else bytes.decode


class QuickConnection(Connection):  # type: ignore[misc]
    """A statement that is *held* goes in front of the next, in its packet. If it fails, the server skips that one."""

    in_transaction = False  # set by whoever sends BEGIN
    holds_next = False
    _held: tuple[str, ...] = ()
    _result: MySQLResult | None

    def hold(self, sql: str) -> None:
        self._held += (sql,)

    def query(self, sql: str | bytes, unbuffered: bool = False) -> Any:
        if self.holds_next:
            assert isinstance(sql, str)
            self.holds_next, self._result = False, _Result(self)
            self.hold(sql)
            return None
        held, self._held = self._held, ()
        if not held:
            return super().query(sql, unbuffered)
        parts = (each.encode(self.encoding) if isinstance(each, str) else each for each in (*held, sql))
        super().query(b";".join(parts))
        return [self.next_result() for _ in held][-1]

    def commit(self) -> None:
        self.query("COMMIT")
        self.in_transaction = False

    def rollback(self) -> None:
        self._held, self.holds_next = (), False
        # The pool asks for one after every use, which would be a round trip for nothing.
        if self.in_transaction:
            super().rollback()
            self.in_transaction = False

    def _read_packet(self, packet_type: Any = MysqlPacket) -> Any:
        return super()._read_packet(_column if packet_type is FieldDescriptorPacket else packet_type)

    def _create_ssl_ctx(self, given: object) -> ssl.SSLContext:
        # Where TLS is only preferred, the driver loads all the system's authorities for each connection, which is
        # slower than connecting, and uses none. Its public `ssl=` would make TLS mandatory.
        return given if isinstance(given, ssl.SSLContext) else _UNVERIFIED

    def escape(self, obj: Any, mapping: Any = None) -> Any:
        if type(obj) is int:
            return str(obj)
        if type(obj) is str and (obj.isalnum() or _PLAIN.fullmatch(obj)):
            return f"'{obj}'"
        if type(obj) is bool:
            return "1" if obj else "0"
        return super().escape(obj, mapping)

    def _read_query_result(self, unbuffered: bool = False) -> Any:
        if unbuffered:
            return super()._read_query_result(unbuffered)
        self._result = None
        result = _Result(self)
        result.read()
        self._result = result
        if result.server_status is not None:
            self.server_status = result.server_status
        return result.affected_rows
