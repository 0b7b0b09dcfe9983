"""A connection to one node: pyignite's, with TLS that checks the node, and requests in batches."""

import contextlib
import socket
import ssl
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from pyignite import Client
from pyignite.connection import Connection
from pyignite.connection.handshake import HandshakeRequest, HandshakeResponse
from pyignite.constants import RHF_ERROR, RHF_TOPOLOGY_CHANGED
from pyignite.exceptions import AuthenticationError, HandshakeError
from pyignite.queries import op_codes
from pyignite.stream import BinaryStream

from firesteel.errors import IllegalArgumentException, SparkException
from firesteel.ignite.options import Access
from firesteel.ignite.values import NULL, decode, encode_text

_SECONDS_TO_CONNECT = 10
_LONGEST_HANDSHAKE = 1 << 20
_REQUEST, _RESPONSE = struct.Struct("<ihq"), struct.Struct("<iqh")
_NO_CACHE = bytes(5)
# Any kind of statement, five flags off, lazy, no time limit, and with the columns' names.
_QUERY_FLAGS = struct.pack("<b5x?q?", 0, True, 0, True)


class Refused(SparkException):
    """The node answered a request with an error."""


class Node(Connection):
    """Values in requests are already encoded; those in answers are as `decode` gives them."""

    _socket: Any
    _input: Any = None

    def __init__(self, access: Access, host: str, port: int, tls: ssl.SSLContext | None) -> None:
        # As bytes, because pyignite takes their length for that of the encoded text.
        credentials = [text and text.encode() for text in (access.username, access.password)]
        patience = min(access.timeout, _SECONDS_TO_CONNECT)
        client = Client(partition_aware=False)
        super().__init__(client, host, port, *credentials, access.timeout, patience)
        self._tls = tls

    def _connect_version(self) -> Any:
        """Opens the socket itself, as pyignite gives TLS no host name to check."""
        self._socket = socket.create_connection((self.host, self.port), self.handshake_timeout)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        if self._tls is not None:
            self._socket = self._tls.wrap_socket(self._socket, server_hostname=self.host)
        self._input = self._socket.makefile("rb")
        version = self.protocol_context
        with BinaryStream(self.client) as stream:
            HandshakeRequest(version, self.username, self.password).from_python(stream)
            self._socket.sendall(stream.getvalue())
        with BinaryStream(self.client, self._message(_LONGEST_HANDSHAKE)) as stream:
            response = HandshakeResponse.parse(stream, version)
        if response.op_code == 0:
            self.close()
            self._process_handshake_error(response)
        return response

    def _on_handshake_fail(self, error: Exception) -> None:
        """Logs nothing, as the caller reports the error."""
        self.close()

    def close(self, on_reconnect: bool = False) -> None:
        for part in (self._input, self._socket):
            if part is not None:
                part.close()
        self._input = self._socket = None

    def _message(self, longest: int = 1 << 31) -> bytes:
        head = self._input.read(4)
        size = int.from_bytes(head, "little")
        if size > longest:
            raise ConnectionError("its answer is not that of Ignite's thin client port")
        body = self._input.read(size)
        if not body or len(body) < size:
            raise ConnectionError("it closed the connection")
        return head + body

    def request(self, data: bytes, flags: None = None) -> bytes:
        """Serves pyignite's own calls, without its reconnecting, which would lose the cursors."""
        self._socket.sendall(data)
        return self._message()

    def ask_all(self, operation: int, bodies: Sequence[bytes]) -> list[bytes]:
        """Sends the requests in one go. The node may run them in any order."""
        size = _REQUEST.size - 4
        self._socket.sendall(
            b"".join(
                _REQUEST.pack(size + len(body), operation, number) + body
                for number, body in enumerate(bodies)
            )
        )
        answers, refusal = [b""] * len(bodies), None
        for _ in bodies:
            message = self._message()
            _, number, flags = _RESPONSE.unpack_from(message)
            start = _RESPONSE.size + (12 if flags & RHF_TOPOLOGY_CHANGED else 0)
            if flags & RHF_ERROR:
                refusal = Refused(f"Ignite refused: {decode(message, start + 4, 1)[0][0]}")
            answers[number] = message[start:]
        if refusal is not None:
            raise refusal
        return answers

    def ask(self, operation: int, body: bytes) -> bytes:
        return self.ask_all(operation, [body])[0]

    def _query(
        self, sql: str, parameters: Sequence[bytes], size: int
    ) -> tuple[list[str], Iterator[list[list[Any]]]]:
        body = [_NO_CACHE, encode_text("PUBLIC"), struct.pack("<ii", size, -1), encode_text(sql)]
        body += [struct.pack("<i", len(parameters)), *parameters, _QUERY_FLAGS]
        answer = self.ask(op_codes.OP_QUERY_SQL_FIELDS, b"".join(body))
        names, end = decode(answer, 12, int.from_bytes(answer[8:12], "little"))
        more = op_codes.OP_QUERY_SQL_FIELDS_CURSOR_GET_PAGE
        return names, self._pages(answer[end:], len(names), more, answer[:8])

    def column_names(self, sql: str) -> list[str]:
        return self._query(sql, (), 1)[0]

    def pages(self, sql: str, parameters: Sequence[bytes], size: int) -> Iterator[list[list[Any]]]:
        """Runs a statement, and gives each page of its result as columns."""
        return self._query(sql, parameters, size)[1]

    def entries(self, cache: bytes, size: int) -> Iterator[list[list[Any]]]:
        """Each page of a cache's entries, as a column of keys and one of values."""
        no_filter_all_partitions = struct.pack("<Bii?", NULL, size, -1, False)
        answer = self.ask(op_codes.OP_QUERY_SCAN, cache + no_filter_all_partitions)
        return self._pages(answer[8:], 2, op_codes.OP_QUERY_SCAN_CURSOR_GET_PAGE, answer[:8])

    def _pages(self, page: bytes, width: int, more: int, cursor: bytes) -> Iterator[list[list]]:
        while True:
            values, end = decode(page, 4, int.from_bytes(page[:4], "little") * width)
            if values:
                yield [values[column::width] for column in range(width)]
            if not page[end]:
                return
            page = self.ask(more, cursor)

    def sql(self, sql: str, parameters: Sequence[bytes] = ()) -> list[tuple[Any, ...]]:
        """Runs a statement, and gives all its rows."""
        pages = self.pages(sql, parameters, 1024)
        return [row for page in pages for row in zip(*page, strict=True)]


@contextlib.contextmanager
def connect(access: Access, first: int = 0) -> Iterator[Node]:
    """The first node that answers, counting from `first`. Closing it frees its cursors."""
    node = _first_answering(access, first)
    try:
        yield node
    except TimeoutError:
        raise SparkException(
            f"The Ignite node {node} was silent for {access.timeout} s. Raise the option `timeout`."
        ) from None
    except OSError as error:
        raise SparkException(f"The Ignite node {node} was lost: {error}.") from None
    finally:
        node.close()


def _first_answering(access: Access, first: int) -> Node:
    tls = _tls_context(access) if access.tls else None
    first %= len(access.addresses)
    failures = []
    for host, port in access.addresses[first:] + access.addresses[:first]:
        node = Node(access, host, port, tls)
        try:
            node.connect()
        except AuthenticationError as error:
            raise SparkException(
                f"The Ignite node {node} refused to log in: {error.message.rstrip('.')}. Check the "
                "options `username` and `password`."
            ) from None
        except OSError as error:
            failures.append(f"{node}: {_reason(error, access)}")
            continue
        if node.protocol_context.is_status_flags_supported():
            return node
        node.close()
        failures.append(f"{node}: it is older than Ignite 2.8.")
    raise SparkException("Could not connect to Ignite. " + " ".join(failures))


def _reason(error: OSError, access: Access) -> str:
    if isinstance(error, HandshakeError):
        return error.message
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"its certificate was refused ({error.verify_message.rstrip('.')}). Give its authority "
            "in `sslCaFile`, and in `addresses` a name that the certificate lists."
        )
    if isinstance(error, ConnectionRefusedError | socket.gaierror):
        return f"{error.strerror}. Check the option `addresses`."
    if not access.tls:
        return f"{error}. If it uses TLS, set the option `ssl` to true."
    return (
        f"{error}. If it wants a client's certificate, give `sslCertFile`. If it has no TLS, set "
        "`ssl` to false, which lets a password travel in the clear."
    )


def _tls_context(access: Access) -> ssl.SSLContext:
    names = "`sslCaFile`"
    try:
        context = ssl.create_default_context(cafile=access.ca_file)
        names = "`sslCertFile` and `sslKeyFile`, with `sslKeyPassword`"
        if access.certificate_file is not None:
            # Given no password at all, OpenSSL would ask for one on the terminal.
            password = access.key_password or ""
            context.load_cert_chain(access.certificate_file, access.key_file, password)
    except OSError as error:
        raise IllegalArgumentException(f"Could not read PEM from {names}: {error}.") from None
    return context
