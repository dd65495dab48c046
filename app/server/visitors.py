"""Tells browsers apart, by a random cookie that scripts cannot read."""

import hashlib
import secrets

from flask import Flask, has_request_context, request
from werkzeug.wrappers import Request, Response

COOKIE = "sparsephase-visitor"
_YEAR = 365 * 24 * 3600


def visitor() -> str:
    """The current browser's id. It is a hash, so a stored id cannot be used as the cookie."""
    secret = request.cookies.get(COOKIE) or request.environ.setdefault(COOKIE, _new_secret())
    return hashlib.sha256(secret.encode()).hexdigest()[:32]


def viewer() -> str:
    """As ``visitor``, and outside a request someone who owns nothing."""
    return visitor() if has_request_context() else "nobody"


def set_cookie(
    asked: Request, response: Response, name: str, value: str, path: str, *, framed: bool = False
) -> None:
    # Behind a proxy that ends TLS the request itself is plain. A false header harms its sender.
    secure = asked.is_secure or asked.headers.get("X-Forwarded-Proto") == "https"
    # Inside another site's frame, browsers keep only a secure cookie that is that site's alone.
    apart = framed and secure
    response.set_cookie(
        name,
        value,
        max_age=_YEAR,
        path=path,
        secure=secure,
        httponly=True,
        samesite="None" if apart else "Lax",
        partitioned=apart,
    )


def recognise_visitors(server: Flask, prefix: str, *, framed: bool = False) -> None:
    @server.after_request
    def give_cookie(response: Response) -> Response:
        # Each page load renews it. Scripts and styles carry none, since caches may share them.
        if COOKIE in request.environ or response.mimetype == "text/html":
            secret = request.cookies.get(COOKIE) or request.environ.get(COOKIE) or _new_secret()
            set_cookie(request, response, COOKIE, secret, prefix, framed=framed)
        return response


def _new_secret() -> str:
    return secrets.token_urlsafe(24)
