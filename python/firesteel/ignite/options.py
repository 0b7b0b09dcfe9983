"""The options of `format("ignite")`, checked before anything is contacted."""

import os
import re
from dataclasses import dataclass, field

from firesteel.errors import IllegalArgumentException

_DEFAULT_PORT = 10800
_ADDRESS = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([\w.-]+))(?::(\d{1,5})(?:\.\.(\d{1,5}))?)?")
_TLS_OPTIONS = ("sslCaFile", "sslCertFile", "sslKeyFile", "sslKeyPassword")
_NAMES = (
    *("addresses", "table", "schema", "primaryKeyFields", "createTableParameters"),
    *("streamerAllowOverwrite", "username", "password", "ssl", *_TLS_OPTIONS),
    *("batchSize", "pageSize", "timeout"),
)
_SYNONYMS = {"address": "addresses", "user": "username"}
_HINTS = (
    *("streamerflushfrequency", "streamerpernodebuffersize"),
    "streamerpernodeparalleloperations",
)
_ADDRESS_EXAMPLE = 'such as .option("addresses", "host1:10800,host2:10800")'


@dataclass(frozen=True)
class Access:
    """How to reach a cluster."""

    addresses: tuple[tuple[str, int], ...]
    timeout: float
    tls: bool
    ca_file: str | None
    certificate_file: str | None
    key_file: str | None
    username: str | None
    password: str | None = field(repr=False)
    key_password: str | None = field(repr=False)


@dataclass(frozen=True)
class Options:
    """One set serves reading and writing. Names are as Ignite stores them."""

    access: Access
    schema: str
    table: str
    keys: tuple[str, ...]
    parameters: tuple[tuple[str, str], ...]
    allow_overwrite: bool | None
    batch_size: int
    page_size: int


def stored_name(name: str) -> str:
    """A plain name in upper case, one in double quotes without them, and any other as it is."""
    if len(name) > 2 and name[0] == name[-1] == '"':
        return name[1:-1].replace('""', '"')
    return name.upper() if name.isidentifier() else name


def quoted(name: str) -> str:
    """A stored name, for the text of a statement."""
    return '"' + name.replace('"', '""') + '"'


def parse_options(options: dict[str, str]) -> Options:
    """Checks the options, whose names match in any case."""
    given = _by_name(options)
    if not given.get("table"):
        raise IllegalArgumentException('Name the Ignite table, with .option("table", NAME).')
    keys = _items(given.get("primaryKeyFields", ""))
    return Options(
        access=_access(given),
        schema=stored_name(given.get("schema", "PUBLIC")),
        table=stored_name(given["table"]),
        keys=tuple(map(stored_name, keys)),
        parameters=tuple(map(_parameter, _items(given.get("createTableParameters", "")))),
        allow_overwrite=_flag(given, "streamerAllowOverwrite"),
        batch_size=_count(given, "batchSize", 1000),
        page_size=_count(given, "pageSize", 4096),
    )


def _by_name(options: dict[str, str]) -> dict[str, str]:
    known = {name.lower(): name for name in _NAMES} | _SYNONYMS
    given: dict[str, str] = {}
    for key, value in options.items():
        if key.lower() == "config":
            raise IllegalArgumentException(
                "The option `config` names a Spring file, which only a JVM can read. Give the "
                f"nodes' thin client ports in `addresses` instead, {_ADDRESS_EXAMPLE}."
            )
        if key.lower() in _HINTS:
            continue
        if (name := known.get(key.lower())) is None:
            raise IllegalArgumentException(
                f"The format ignite has no option `{key}`. It takes {', '.join(_NAMES)}."
            )
        if given.setdefault(name, value) != value:
            raise IllegalArgumentException(f"The option `{name}` is given under two names.")
    return given


def _access(given: dict[str, str]) -> Access:
    if bool(given.get("username")) != bool(given.get("password")):
        raise IllegalArgumentException("Give the options `username` and `password` together.")
    for_tls = [name for name in _TLS_OPTIONS if name in given]
    tls = _flag(given, "ssl")
    if tls is False and for_tls:
        raise IllegalArgumentException(f"The option `{for_tls[0]}` needs TLS, but `ssl` is false.")
    if "sslCertFile" not in given and given.keys() & {"sslKeyFile", "sslKeyPassword"}:
        raise IllegalArgumentException("A client's key needs its certificate, in `sslCertFile`.")
    files = {name: os.path.abspath(given[name]) for name in for_tls if name.endswith("File")}
    return Access(
        addresses=_addresses(given.get("addresses", "")),
        timeout=_count(given, "timeout", 600),
        tls=bool(for_tls or given.get("password")) if tls is None else tls,
        ca_file=files.get("sslCaFile"),
        certificate_file=files.get("sslCertFile"),
        key_file=files.get("sslKeyFile"),
        username=given.get("username") or None,
        password=given.get("password") or None,
        key_password=given.get("sslKeyPassword"),
    )


def _addresses(text: str) -> tuple[tuple[str, int], ...]:
    found = [_ADDRESS.fullmatch(item) for item in _items(text)]
    addresses = []
    for match in filter(None, found):
        first = int(match[3] or _DEFAULT_PORT)
        ports = range(first, int(match[4] or first) + 1)
        addresses.append([(match[1] or match[2], port) for port in ports if 0 < port < 65536])
    if not found or len(addresses) < len(found) or not all(addresses):
        # The text stays out of the message, as it may be a URL with a password.
        raise IllegalArgumentException(
            f"The option `addresses` must list the nodes' thin client ports, {_ADDRESS_EXAMPLE}."
        )
    return tuple(address for some in addresses for address in some)


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _parameter(item: str) -> tuple[str, str]:
    name, equals, value = (part.strip() for part in item.partition("="))
    if not re.fullmatch(r"[A-Za-z_]+", name) or (equals and not value) or '"' in value:
        raise IllegalArgumentException(
            "The option `createTableParameters` must be like 'template=replicated,backups=1', but "
            f"has {item!r}."
        )
    return name.lower(), value or "true"


def _flag(given: dict[str, str], name: str) -> bool | None:
    if name not in given:
        return None
    if given[name].lower() not in ("true", "false"):
        raise IllegalArgumentException(
            f"The option `{name}` must be true or false, not {given[name]!r}."
        )
    return given[name].lower() == "true"


def _count(given: dict[str, str], name: str, default: int) -> int:
    text = given.get(name, str(default))
    if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) < 1:
        raise IllegalArgumentException(
            f"The option `{name}` must be a whole number above 0, not {text!r}."
        )
    return int(text)
