"""A RabbitMQ cluster that someone else runs: its URL, and the requests that set a run up there and remove it.

The run's queues are not replicated. What a failing member of the cluster loses, `delivery` sends again.
"""

import base64
import http.client
import json
import re
import socket
import zlib
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self
from urllib.parse import SplitResult, parse_qs, quote, unquote, urlencode, urlsplit

from ..client import tls_context
from ..permissions import Login, Permissions
from . import rabbitmq_permissions as definitions

PASSWORD_VARIABLE = "SOCIOBUS_BROKER_PASSWORD"
"""The environment variable that holds the administrator's password, when the URL does not."""

_URL = re.compile(
    r"(?P<scheme>mqtts?)://(?P<user>[^:@/]+)(?::(?P<password>.*))?@(?P<hosts>[^@/?]+)/?(?:\?(?P<query>[^@]*))?"
)
_URL_FORM = (
    "a cluster's URL is mqtt[s]://USER@HOST[:PORT][,HOST[:PORT]]... with optional ?api=URL[,URL]... and &ca=FILE"
)
_CERTIFICATE = re.compile(r"-+BEGIN CERTIFICATE-+[^-]+-+END CERTIFICATE-+")
_MQTT_PORT = 1883
_MQTT_TLS_PORT = 8883
_API_PORT = 15672
_API_TLS_PORT = 15671

_CONNECT_SECONDS = 5
_READ_SECONDS = 30
_CHANGE_SECONDS = 600  # creating thousands of users is slow
_QUOTED_BYTES = 200


class ClusterError(OSError):
    """The cluster cannot be reached, or turned a request down. `strerror` is the `reason`."""

    def __init__(self, reason: str) -> None:
        super().__init__(0, reason)


@dataclass(frozen=True)
class Cluster:
    """Where a cluster is and how to administer it. Each method that makes a request raises `ClusterError`."""

    user: str
    """An administrator. No node is given this login."""
    password: str | None = field(repr=False)
    addresses: list[tuple[str, int]]
    """The host and MQTT port of each member."""
    apis: list[SplitResult]
    """The addresses of the HTTP API, in the order in which they are tried."""
    tls: bool
    ca: str | None
    """The certificates to trust, as PEM, in place of the system's."""
    url: str
    """Without the password."""

    @classmethod
    def at(cls, url: str) -> Self:
        """The cluster that `url` describes. Raises `ValueError`, which never quotes it, as it may hold a password."""
        parts = _URL.fullmatch(url)
        if not parts:
            raise ValueError(_URL_FORM)
        options = {key: values[-1] for key, values in parse_qs(parts["query"]).items()}
        if options.keys() - {"api", "ca"}:
            raise ValueError(_URL_FORM)
        tls = parts["scheme"] == "mqtts"
        hosts = parts["hosts"].split(",")
        api_urls = options["api"].split(",") if "api" in options else [_usual_api_url(host, tls) for host in hosts]
        try:
            addresses = [_parse_host(host, tls) for host in hosts]
            apis = [_parse_api_url(api_url) for api_url in api_urls]
        except ValueError:
            raise ValueError(_URL_FORM) from None
        certificates = None
        if "ca" in options:
            path = Path(options["ca"]).expanduser().absolute()
            certificates = _read_certificates(path)
            options["ca"] = str(path)
        query = urlencode(options, safe=":/,")
        return cls(
            user=unquote(parts["user"]),
            password=parts["password"] and unquote(parts["password"]),
            addresses=addresses,
            apis=apis,
            tls=tls,
            ca=certificates,
            url=f"{parts['scheme']}://{parts['user']}@{parts['hosts']}?{query}".removesuffix("?"),
        )

    def login(self, table: Permissions, node: str) -> Login:
        """The login of `node` of `table`. Nodes are spread over the cluster, and each falls back on the rest of it."""
        first = zlib.crc32(node.encode()) % len(self.addresses)
        (host, port), *fallbacks = self.addresses[first:] + self.addresses[:first]
        username = f"{definitions.virtual_host(table)}:{definitions.user_name(table, node)}"
        changes = {"username": username, "fallbacks": fallbacks, "tls": self.tls, "ca": self.ca}
        return table.login(node, host, port).model_copy(update=changes)

    def check(self) -> None:
        """Make sure that `user` may set permissions, and that MQTT can be reached on at least one member."""
        if "administrator" not in self._request("GET", "whoami")["tags"]:
            raise ClusterError(f"RabbitMQ's user {self.user} needs the tag administrator")
        problems: list[str] = []
        for host, port in self.addresses:
            try:
                with socket.create_connection((host, port), _CONNECT_SECONDS) as trial:
                    if self.tls:
                        tls_context(self.ca).wrap_socket(trial, server_hostname=host).close()
                    return
            except OSError as error:
                problems.append(f"{host}:{port} ({error})")
        raise ClusterError(f"RabbitMQ's MQTT plugin cannot be reached at {', '.join(problems)}")

    def grant(self, table: Permissions, nodes: Collection[str]) -> None:
        """Create or update the users of `nodes`, with the rights that `table` gives them."""
        nodes = list(dict.fromkeys(map(table.user_of, nodes)))
        users = {
            "vhosts": [{"name": definitions.virtual_host(table)}],
            "users": [definitions.user(table, node) for node in nodes],
            "topic_permissions": [definitions.topic_permissions(table, node) for node in nodes],
        }
        admissions = {"permissions": [definitions.resource_permissions(table, node) for node in nodes]}
        # A user without topic permissions may use every topic, so those come before the right to enter.
        self._request("POST", "definitions", users)
        self._request("POST", "definitions", admissions)

    def revoke(self, table: Permissions) -> None:
        """Remove all that `grant` made for `table`."""
        self._request("DELETE", f"vhosts/{quote(definitions.virtual_host(table))}")
        users = [definitions.user_name(table, node) for node in table.users()]
        self._request("POST", "users/bulk-delete", {"users": users})

    def _request(self, method: str, path: str, body: object = None) -> Any:
        """Try each address of the API until one succeeds. Returns the JSON reply to a GET."""
        problems: list[str] = []
        for api in self.apis:
            try:
                status, reply = self._request_at(api, method, path, body)
                was_gone_already = method == "DELETE" and status == HTTPStatus.NOT_FOUND
                if status < HTTPStatus.MULTIPLE_CHOICES or was_gone_already:
                    return json.loads(reply) if method == "GET" else None
            except (OSError, http.client.HTTPException, ValueError) as error:
                problems.append(f"{api.geturl()} ({error})")
                continue
            if b"invalid_regexp" in reply:
                raise ClusterError("A node has more neighbours than RabbitMQ's topic permissions can list")
            if status == HTTPStatus.UNAUTHORIZED:
                raise ClusterError(f"RabbitMQ at {api.geturl()} refused the login of {self.user}")
            problems.append(f"{api.geturl()} (status {status}: {reply[:_QUOTED_BYTES].decode(errors='replace')})")
        raise ClusterError(f"RabbitMQ's HTTP API failed at {', '.join(problems)}")

    def _request_at(self, api: SplitResult, method: str, path: str, body: object) -> tuple[int, bytes]:
        """The reply's status and body. No redirect is followed and no proxy used, as either would see the login."""
        login = base64.b64encode(f"{self.user}:{self.password}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        content = None if body is None else json.dumps(body).encode()
        if api.scheme == "https":
            connection = http.client.HTTPSConnection(api.netloc, timeout=_CONNECT_SECONDS, context=tls_context(self.ca))
        else:
            connection = http.client.HTTPConnection(api.netloc, timeout=_CONNECT_SECONDS)
        with closing(connection):
            connection.connect()
            connection.sock.settimeout(_READ_SECONDS if method == "GET" else _CHANGE_SECONDS)
            connection.request(method, f"{api.path.rstrip('/')}/api/{path}", content, headers)
            response = connection.getresponse()
            return response.status, response.read()


def _parse_host(host: str, tls: bool) -> tuple[str, int]:
    """The name and port in `HOST[:PORT]`. Raises `ValueError`."""
    parts = urlsplit(f"//{host}")
    if not parts.hostname:
        raise ValueError("no host")
    usual_port = _MQTT_TLS_PORT if tls else _MQTT_PORT
    return parts.hostname, parts.port or usual_port


def _usual_api_url(host: str, tls: bool) -> str:
    name = re.sub(r":\d+$", "", host)
    return f"https://{name}:{_API_TLS_PORT}" if tls else f"http://{name}:{_API_PORT}"


def _parse_api_url(url: str) -> SplitResult:
    """Raises `ValueError`."""
    api = urlsplit(url)
    if api.scheme not in ("http", "https") or not api.hostname or api.port == 0:
        raise ValueError("not an HTTP address")
    return api


def _read_certificates(path: Path) -> str:
    """Only the certificates of a PEM file, since they go into every login and the file may hold a key too."""
    problem = ValueError(f"ca: {path} is not a readable file of PEM certificates")
    try:
        certificates = "\n".join(_CERTIFICATE.findall(path.read_text(encoding="utf-8")))
        tls_context(certificates)
    except (OSError, ValueError):
        raise problem from None
    if not certificates:
        raise problem
    return certificates
