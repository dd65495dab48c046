"""A step's Markdown as HTML, with its maths as MathML, which browsers set without a script."""

import html
from typing import Any
from xml.etree.ElementTree import tostring

from sparsephase.app.lessons.files import Step
from sparsephase.app.publishing.extra import needed_for


def step_html(step: Step) -> str:
    with needed_for("Saving a lesson's words"):
        from latex2mathml.converter import convert_to_element
        from markdown_it import MarkdownIt
        from mdit_py_plugins.dollarmath import dollarmath_plugin

    def mathml(latex: str, options: dict[str, Any]) -> str:
        try:
            tree = convert_to_element(
                latex, display="block" if options["display_mode"] else "inline"
            )
        except Exception:  # Its errors have no common base.
            return f"<code>{html.escape(latex)}</code>"
        # Its own writer unescapes everything, and would let \text{<b>} through as HTML.
        for element in tree.iter():
            element.text = element.text and html.unescape(element.text)
            if element.tag == "mi" and element.text:  # It lacks some operators, such as \arg.
                element.text = element.text.removeprefix("\\") or element.text
        return tostring(tree, encoding="unicode")

    markdown = MarkdownIt("js-default")
    markdown.use(dollarmath_plugin, double_inline=True, allow_labels=False, renderer=mathml)
    parts = {"text": step.text, "task": step.task, "note": step.note}
    return "".join(
        f'<div class="{kind}">{markdown.render(text)}</div>' for kind, text in parts.items() if text
    )
