"""Who may use the server. It wraps the whole application, so no route can be left out."""

import hashlib
import secrets
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from jinja2 import Environment, PackageLoader
from werkzeug.utils import redirect
from werkzeug.wrappers import Request, Response

from sparsephase.app.fields import InputError
from sparsephase.app.server.options import WebOptions, is_loopback
from sparsephase.app.server.visitors import set_cookie

_READING = ("GET", "HEAD")
_PASS = "sparsephase-pass-"
#: A browser keeps so many other tokens' passes, for other servers on the same host.
_OTHERS_KEPT = 7
#: At most so many older ones are ended in one response, whose headers a proxy limits too.
_ENDED_AT_ONCE = 20
_TEMPLATES = Environment(loader=PackageLoader("sparsephase.app"), autoescape=True)


class Gate:
    """WSGI middleware: the health check, then the Host header, the origin and the token."""

    def __init__(self, app: Any, options: WebOptions, check_health: Callable[[], None]) -> None:
        self._app, self._options, self._check_health = app, options, check_health
        digest = hashlib.sha256(f"cookie {options.token}".encode()).hexdigest()
        # Cookies ignore ports, so each token's has a name of its own.
        self._cookie, self._pass = _PASS + digest[:8], digest[8:]

    def __call__(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        response = self._intercept(Request(environ, populate_request=False, shallow=True))
        return (response or self._app)(environ, start_response)

    def _intercept(self, request: Request) -> Response | None:
        prefix, token = unquote(self._options.prefix), self._options.token
        if request.path in ("/healthz", f"{prefix}healthz"):
            return self._health()
        if not self._known_host(request.headers.get("Host", "")):
            return _text(403, "This server does not answer to that name. See --allow-host.")
        if request.method not in _READING and _cross_site(request):
            return _text(403, "Requests from other sites are refused.")
        if token and request.method in _READING and _holds(request.args.get("token"), token):
            return self._exchange(request)
        if token and not _equal(request.cookies.get(self._cookie), self._pass):
            return _ask_for_token(request)
        if prefix != "/" and request.path in ("/", prefix.rstrip("/")):
            return redirect(self._options.prefix)
        return None

    def _health(self) -> Response:
        try:
            self._check_health()
        except InputError:
            return _text(503, "The background worker does not answer.")
        return _text(200, "ok")

    def _known_host(self, header: str) -> bool:
        """A page elsewhere can point its own name at 127.0.0.1, but cannot change this header."""
        if self._options.hosts is None:
            return True
        try:
            name = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or name in self._options.hosts

    def _exchange(self, request: Request) -> Response:
        """Trade the token for a cookie, and take it out of the address bar."""
        prefix, query = self._options.prefix, urlencode(_without_token(request))
        # Werkzeug's path has one leading slash, and quoting disarms a backslash after it.
        inside = request.path.startswith(unquote(prefix))
        path = prefix + quote(request.path.removeprefix(unquote(prefix)) * inside)
        response = redirect(path + (f"?{query}" if query else ""), 303)
        # Browsers list the oldest first.
        others = [n for n in request.cookies if n.startswith(_PASS) and n != self._cookie]
        for name in others[:-_OTHERS_KEPT][:_ENDED_AT_ONCE]:
            response.delete_cookie(name, prefix)
        set_cookie(request, response, self._cookie, self._pass, prefix)
        return response


def _without_token(request: Request) -> list[tuple[str, str]]:
    return [pair for pair in request.args.items(multi=True) if pair[0] != "token"]


def _ask_for_token(request: Request) -> Response:
    """A form that leads on to the view that was asked for. An open page reloads to show it."""
    page = _TEMPLATES.get_template("token.html")
    text = page.render(wrong=bool(request.args.get("token")), query=_without_token(request))
    headers = {
        "WWW-Authenticate": "Token",
        "Cache-Control": "no-store",
        "X-Frame-Options": "SAMEORIGIN",
    }
    return Response(text, 401, headers, mimetype="text/html")


def _cross_site(request: Request) -> bool:
    """Browsers send one of these headers, and other programs have no cookies to be abused."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("Host")


def _holds(typed: str | None, token: str) -> bool:
    """Whether this is the token, or a pasted link that ends in it."""
    pasted = unquote((typed or "").strip().rpartition("token=")[2])
    return _equal(typed, token) or _equal(pasted, token)


def _equal(given: str | None, secret: str) -> bool:
    return given is not None and secrets.compare_digest(given.encode(), secret.encode())


def _text(status: int, message: str) -> Response:
    return Response(f"{message}\n", status, mimetype="text/plain")
