"""``sparsephase serve``."""

import os
import re
import secrets
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import click

from sparsephase.app.cli.running import job_options, lessons_option, setting
from sparsephase.app.fields import InputError
from sparsephase.app.jobs import wire
from sparsephase.app.jobs.machine import default_workers
from sparsephase.app.jobs.presence import announce
from sparsephase.app.jobs.settings import Limits, Settings
from sparsephase.app.lessons.folder import lessons_folder
from sparsephase.app.server.options import WebOptions, is_loopback
from sparsephase.app.server.supervisor import supervise
from sparsephase.app.store.location import store_folder


def _limit(name: str, help: str) -> Any:
    default = getattr(Limits(), name)
    kind = click.IntRange(1) if isinstance(default, int) else click.FloatRange(0, min_open=True)
    flag = "--max-" + name.replace("_", "-")
    return setting(flag, name, type=kind, default=default, show_default=True, help=help)


def _check_prefix(ctx: click.Context, param: click.Parameter, given: str) -> str:
    parts = [part for part in given.split("/") if part]
    plain = all(re.fullmatch(r"([\w.~@+-]|%[0-9A-Fa-f]{2})+", part, re.ASCII) for part in parts)
    if not plain or any(re.search(r"^\.|[/<>]", unquote(part)) for part in parts):
        raise click.BadParameter("use a plain path, such as /lab/sparsephase.")
    return "/".join(["", *parts, ""])


def _check_sites(
    ctx: click.Context, param: click.Parameter, given: tuple[str, ...]
) -> tuple[str, ...]:
    site = r"https?://(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*(:\d+)?/?"
    if not all(re.fullmatch(site, one, re.ASCII | re.IGNORECASE) for one in given):
        raise click.BadParameter("name a site with no path, such as https://moodle.example.edu.")
    return tuple(one.rstrip("/") for one in given)


@click.command()
@setting("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@setting(
    "--port",
    type=click.IntRange(0, 65535),
    default=8050,
    show_default=True,
    help="0 picks a free one.",
)
@setting("--no-browser", is_flag=True, help="Do not open the dashboard in a browser.")
@setting("--token", help="Visitors need it.  [default: generated and kept, unless on loopback]")
@setting("--new-token", is_flag=True, help="Generate a new token, which ends the old one's links.")
@setting("--public", is_flag=True, help="Let in anyone who can reach the address, with no token.")
@setting(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="A name that a proxy passes on to a loopback server with no token.",
)
@setting(
    "--allow-frame",
    multiple=True,
    metavar="SITE",
    callback=_check_sites,
    help="A site, such as https://moodle.example.edu, that may embed a --public server.",
)
@setting("--prefix", default="/", callback=_check_prefix, help="Serve under this path.")
@setting(
    "--web-server",
    type=click.Choice(["gunicorn", "waitress"]),
    default="waitress" if os.name == "nt" else "gunicorn",
    show_default=True,
    help="gunicorn does not run on Windows.",
)
@lessons_option
@job_options
@_limit("n", "The largest N that a visitor may simulate.")
@_limit("trials", "The most new trials in one job, over all its points.")
@_limit("hours", "The most processor hours that one job may be expected to take.")
@_limit("queue", "The most unfinished jobs.")
@_limit("queue_each", "The most unfinished jobs of one visitor.")
@_limit("disk_gb", "The most gigabytes of simulations, fits and uploads.")
def serve(
    host: str,
    port: int,
    no_browser: bool,
    token: str | None,
    new_token: bool,
    public: bool,
    allow_host: tuple[str, ...],
    allow_frame: tuple[str, ...],
    prefix: str,
    web_server: str,
    lessons: Path | None,
    data_dir: Path,
    workers: int | None,
    scheduler: str | None,
    **limits: Any,
) -> None:
    """Start the dashboard."""
    if bool(token) + new_token + public > 1:
        raise InputError("Give only one of --token, --new-token and --public.")
    if allow_frame and not public:
        raise InputError("--allow-frame needs --public: a frame could not keep the token's cookie.")
    web_listener = _listen(host, port)
    bound, port = web_listener.getsockname()[:2]
    folder = store_folder(data_dir)
    settings = Settings(
        data_dir=folder.parent,
        workers=workers or default_workers(),
        scheduler=scheduler,
        limits=Limits(**limits),
    )
    everywhere = bound in ("0.0.0.0", "::")
    local = "localhost" if everywhere else host
    url = f"http://{f'[{local}]' if ':' in local else local}:{port}{prefix}"
    listener, address = wire.listen()
    with announce(folder, address, url):
        if new_token or not (token or public or is_loopback(bound)):
            token = _kept_token(folder / "token", renew=new_token)
        hosts = None if token or public else tuple(name.lower() for name in (host, *allow_host))
        options = WebOptions(
            token=token or None,
            hosts=hosts,
            prefix=prefix,
            server=web_server,
            lessons=lessons,
            framers=allow_frame,
            machine=None if is_loopback(bound) else socket.gethostname() if everywhere else host,
        )
        link = url + (f"?token={quote(token, safe='')}" if token else "")
        click.echo(f"sparsephase is at {link}", err=True)
        if everywhere:
            click.echo("From elsewhere, put this machine's name in place of localhost.", err=True)
        click.echo(_about_lessons(lessons_folder(settings.data_dir, lessons)), err=True)
        click.echo(f"Results are kept in {folder.parent}. Ctrl-C stops the server.", err=True)
        if not no_browser:
            threading.Thread(target=_open_when_ready, args=(local, port, link), daemon=True).start()
        sys.exit(supervise(web_listener, listener, address, settings, options))


def _about_lessons(folder: Path) -> str:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        return f"The folder for your lessons, {folder}, cannot be made: {error.strerror}."
    return f"Your own lessons go in {folder.absolute()}."


def _kept_token(file: Path, *, renew: bool) -> str:
    """The generated token, which outlives a restart so that a class's links do."""
    with suppress(OSError, ValueError):
        if not renew and re.fullmatch(r"[\w-]{24}", kept := file.read_text("ascii").strip()):
            return kept
    token = secrets.token_urlsafe(18)
    try:
        file.unlink(missing_ok=True)
        file.touch(0o600)
        file.write_text(token, "ascii")
    except OSError as error:
        click.echo(f"This token lasts until the server stops: {error}", err=True)
    return token


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InputError(f"Cannot listen on --host {host} --port {port}: {reason}.") from None


def _open_when_ready(host: str, port: int, link: str) -> None:
    import http.client
    import webbrowser

    with suppress(OSError, http.client.HTTPException):
        connection = http.client.HTTPConnection(host, port)
        connection.request("GET", "/healthz")
        connection.getresponse()
        connection.close()
        webbrowser.open(link)
