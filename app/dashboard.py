"""The Dash application: a callback mounts a page, and one route answers for all of them."""

import logging
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import flask
import orjson
from dash import ClientsideFunction, Dash, Input, Output
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs, get_plotlyjs_version
from werkzeug.wrappers import Response

from sparsephase.app.jobs.client import Client
from sparsephase.app.lessons.folder import lessons_folder
from sparsephase.app.pages import MENU, PAGES
from sparsephase.app.routes import find_page, missing_page
from sparsephase.app.ui.exchange import answer
from sparsephase.app.ui.layout import page_layout, shell
from sparsephase.app.ui.page import Page

logger = logging.getLogger(__name__)

_PLOTLY = "plotly.js"


def create_app(client: Client, prefix: str = "/", lessons: Path | None = None) -> Dash:
    folder = lessons_folder(client.store.folder.parent, lessons)

    def page_at(path: str) -> Page:
        return find_page(path, folder) or missing_page(path)

    app = Dash(
        __name__,
        title="sparsephase",
        update_title="",
        requests_pathname_prefix=prefix,
        routes_pathname_prefix=unquote(prefix),
        assets_folder=str(Path(__file__).parent / "assets"),
        external_scripts=[
            {"id": "plotly", "src": f"{prefix}{_PLOTLY}?v={get_plotlyjs_version()}", "async": ""}
        ],
        suppress_callback_exceptions=True,
        enable_mcp=False,
    )
    app.index_string = app.index_string.replace("<html>", '<html lang="en">')
    app.layout = shell(MENU)

    @app.server.before_request
    def drop_last_slash() -> Response | None:
        """A page is the last part of the path, and its links are relative."""
        inside = flask.request.path.removeprefix(unquote(prefix))
        if inside == flask.request.path or not inside.endswith("/"):
            return None
        query = flask.request.query_string.decode("latin-1")
        return flask.redirect(prefix + quote(inside.strip("/")) + f"?{query}" * bool(query))

    @app.callback(Output("page", "children"), Input("route", "data"), prevent_initial_call=True)
    def mount(path: str) -> Any:
        return page_layout(page_at(path))

    # Not a Dash callback, which would cost the browser as much as drawing a plot.
    @app.server.post(f"{unquote(prefix)}exchange")
    def exchange() -> Response:
        request = flask.request.get_json()
        try:
            reply = answer(page_at(request["path"]), request, client)
            body = orjson.dumps(reply, default=lambda part: orjson.Fragment(to_json_plotly(part)))
        except Exception:
            logger.exception("Could not draw a view")
            return flask.jsonify(failure="This view could not be drawn. The server's log says why.")
        return Response(body, mimetype="application/json")

    @app.server.get(f"{unquote(prefix)}{_PLOTLY}")
    def plotly_js() -> Response:
        return Response(get_plotlyjs(), mimetype="text/javascript")

    browser_side: dict[str, list[Any]] = {
        "start": [Input("shell", "id")],
        # Dash calls back for a new component only if the callback has an output there too.
        "mounted": [Output("mounted", "clear_data"), Input("mounted", "data")],
    }
    for function, dependencies in browser_side.items():
        app.clientside_callback(ClientsideFunction("sparsephase", function), *dependencies)
    for page in PAGES:
        if page.register:
            page.register(app, client)
    return app
