"""Who may talk to the dashboard, and what a browser may do with its replies."""

import ipaddress
import re
import secrets

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

STATIC = "/static/"

_HOST = re.compile(r"(?:\[(?P<v6>[0-9a-f:]+)\]|(?P<name>[a-z0-9.]+))(?::\d{1,5})?")
_HEADERS = {
    # Trusted types make the browser refuse innerHTML, so that not even a study's panel can turn text into markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # the address has the token in it
    "Cache-Control": "no-store",
}


def is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def guard(token: str) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Any port will do, since a container's may be published under another number.
        host = request.headers.get("Host", "").lower()
        if not (parts := _HOST.fullmatch(host)) or not is_loopback(parts["v6"] or parts["name"]):
            raise web.HTTPForbidden(text="The dashboard answers only to a loopback name, such as 127.0.0.1.")
        if request.headers.get("Origin", f"http://{host}").lower() != f"http://{host}":
            raise web.HTTPForbidden(text="The dashboard answers only to its own page.")
        given = request.query.get("token", "").encode(errors="replace")
        # A module's imports cannot carry the token. They are the package's own files, with nothing of the run.
        if not request.path.startswith(STATIC) and not secrets.compare_digest(given, token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that sociobus printed, with its token.")
        return await handler(request)

    return check


async def restrict(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
