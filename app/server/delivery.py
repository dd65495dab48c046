"""Responses go out compressed, and a browser keeps the scripts and styles."""

from dash.fingerprint import check_fingerprint
from flask import Flask, Request, Response, request
from flask_compress import Compress, DictCache

_YEAR = 365 * 24 * 3600


def _library(asked: Request) -> str:
    """The name of the library's script that is asked for, or else nothing."""
    route = asked.url_rule.rule if asked.url_rule else ""
    is_library = "/_dash-component-suites/" in route or route.endswith("/plotly.js")
    return check_fingerprint(asked.path)[0] if is_library else ""


class _Libraries(DictCache):
    """Their scripts are large and the same for everyone. Nothing else may be kept."""

    def set(self, key: str, value: bytes) -> None:
        if _library(request):
            super().set(key, value)


def deliver_quickly(server: Flask) -> None:
    server.config.update(
        COMPRESS_CACHE_BACKEND=_Libraries,
        COMPRESS_CACHE_KEY=_library,
        COMPRESS_ZSTD_LEVEL=9,
        COMPRESS_BR_LEVEL=5,
    )
    Compress(server)

    @server.after_request
    def let_browsers_keep(response: Response) -> Response:
        """A file whose address names its version. Private, as a proxy would not ask for a token."""
        is_code = response.mimetype in ("text/javascript", "text/css")
        versioned = response.cache_control.max_age or {"m", "v"} & request.args.keys()
        if response.status_code == 200 and is_code and versioned:
            response.headers["Cache-Control"] = f"private, max-age={_YEAR}, immutable"
        return response
