"""The components of the header and of a page. ``assets/*.js`` fill them in."""

from collections.abc import Mapping, Sequence
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from sparsephase.app.ui.controls import Native, attributes, widget
from sparsephase.app.ui.page import Control, Page, Section
from sparsephase.app.ui.rendering import CONFIG
from sparsephase.app.ui.state import PROJECTOR, THEME


def page_link(children: Any, href: str, **options: Any) -> Component:
    """A link to another view, which loads in place and keeps the theme."""
    return html.A(children, href=href, **attributes(data_route=""), **options)


def _button(text: str, command: str, help_text: str, **options: Any) -> Component:
    return html.Button(text, title=help_text, **attributes(data_command=command), **options)


def _group(title: str, pages: Sequence[tuple[Page, str]]) -> Component:
    caption = html.Small(title, **attributes(aria_hidden="true"))
    links = [page_link(page.title, page.path, title=about) for page, about in pages]
    return html.Div([caption, *links], role="group", **attributes(aria_label=title))


def shell(menu: Mapping[str, Sequence[tuple[Page, str]]]) -> Component:
    folded = attributes(aria_expanded="false", aria_controls="pages")
    header = [
        page_link(html.H1(["sparse", html.B("phase")]), "./", className="brand"),
        html.Button("All pages", id="menu", **folded),
        html.Nav([_group(title, pages) for title, pages in menu.items()], id="pages"),
        html.Div(
            [
                _button("Projector", "projector", PROJECTOR.help),
                _button("Dark", "theme", THEME.help),
            ],
            className="tools",
        ),
    ]
    return html.Div([html.Header(header), html.Div(id="page"), dcc.Store(id="route")], id="shell")


def _section(section: Section) -> Component:
    entries = [
        widget(entry) if isinstance(entry, Control) else entry
        for entry in section.entries()
        if not (isinstance(entry, Control) and entry.private)
    ]
    body = html.Div(entries, className="controls")
    return html.Details([html.Summary(section.title), body], open=not section.folded)


def _panel(name: str) -> Component:
    downloads = [
        _button(kind.upper(), "download", f"Download this plot as {kind.upper()}.", value=kind)
        for kind in ("svg", "png", "csv")
    ]
    buttons = [
        _button("Zoom out", "unzoom", "Show the whole plot, as a double click does.", hidden=True),
        *downloads,
        _button("", "enlarge", "Enlarge this plot, or put it back."),
    ]
    caption = [html.H2(), html.Div(buttons, className="downloads"), html.Ul(className="legend")]
    graph = html.Div(className="plot")
    return html.Figure(
        [html.Figcaption(caption), graph, html.Div(id=name, className="content", tabIndex=0)],
        hidden=True,
        **attributes(data_panel=name),
    )


def _job(action: str) -> Component:
    buttons = [
        _button(action, "submit", "Run this in the background.", id="submit", className="primary"),
        _button("Cancel", "cancel", "Stop, and keep what is finished.", id="cancel", hidden=True),
    ]
    progress = html.Progress(
        id="progress", max="1", hidden=True, **attributes(aria_label="Progress")
    )
    status = html.Small(id="job-status", role="status")
    return html.Div([html.Div(buttons), progress, status], id="job", hidden=True)


def _tools() -> Component:
    tools = [
        html.Span(id="links"),
        _button("Pin", "pin", "Keep these curves, to compare with the next setting."),
        _button("Copy link", "share", "Copy a link that opens this view for someone else."),
        _button("Reproduce", "reproduce", "Show the command and the Python for this view."),
        _button("Save", "download", "Save this view as one HTML file.", value="html"),
    ]
    return html.Div(tools, className="tools", id="view-tools")


def _recipe() -> Component:
    parts = [
        html.H2("Reproduce this view"),
        html.H3("Command line"),
        html.Pre(id="recipe-commands", tabIndex=0),
        html.H3("Python"),
        html.Pre(id="recipe-python", tabIndex=0),
        html.Form(html.Button("Close"), method="dialog"),
    ]
    return html.Dialog(parts, id="recipe", **attributes(aria_label="Reproduce this view"))


def _sharing() -> Component:
    link = Native(id="shared-link", readOnly=True, **attributes(aria_label="Link"))
    close = html.Form(html.Button("Close"), method="dialog")
    parts = [html.H2(id="shared-title"), link, html.P(id="shared-about"), close]
    return html.Dialog(parts, id="sharing", **attributes(aria_labelledby="shared-title"))


def page_layout(page: Page) -> Component:
    rail = html.Aside(
        [
            html.Div([_section(section) for section in page.sections], className="sections"),
            _job(page.action),
        ],
        hidden=not page.sections,
        **attributes(aria_label="Controls"),
    )
    summary = html.Div([html.P(id="verdict"), _tools()], className="summary")
    main = [
        *page.above,
        summary,
        html.Ul(id="complaints", **attributes(aria_live="assertive")),
        html.Div(id="pins", className="tools"),
        html.Div([_panel(name) for name in page.panels], className=f"panels {page.grid}"),
        html.Ul(id="notes"),
        *page.below,
    ]
    private = [control.parameter.name for control in page.controls() if control.private]
    about = {"path": page.path, "title": page.title, "private": private, "plotly": CONFIG}
    mounted = dcc.Store(id="mounted", data=about)
    # The key makes React build new elements, so nothing that a script wrote outlives its page.
    return html.Div(
        [rail, html.Main(main), _recipe(), _sharing(), mounted],
        className="page",
        key=page.path,
        id=f"page-{page.path}",
    )
