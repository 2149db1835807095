"""How numbers, times and prose are written on a page. Each function is a template filter."""

import json
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from domain.exports.sizes import size_text

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore


def money(dollars: float) -> str:
    return "<$0.01" if 0 < dollars < 0.005 else f"${dollars:,.2f}"


def count(number: float) -> str:
    for limit, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= limit * 0.99995:
            return f"{number / limit:.1f}".removesuffix(".0") + unit
    return f"{number:.0f}"


def duration(seconds: float) -> str:
    whole = round(seconds)
    if whole < 60:
        return f"{seconds:.1f}s" if seconds < 9.95 else f"{whole}s"
    return f"{whole // 60}m {whole % 60}s" if whole < 3600 else f"{whole // 3600}h {whole % 3600 // 60}m"


def moment(at: datetime, style: str = "full") -> Markup:
    """times.js rewrites it in the reader's zone. `style` is full, clock or ago."""
    tag = Markup('<time datetime="{}" data-style="{}">{}</time>')
    return tag.format(
        at.isoformat(timespec="seconds"), style, f"{at:%H:%M}" if style != "full" else f"{at:%b %d, %H:%M}"
    )


def pretty(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def ticks(text: str) -> Markup:
    """Our messages put commands between backticks."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return Markup.escape(text)
    return Markup().join(Markup("<code>{}</code>").format(part) if i % 2 else part for i, part in enumerate(parts))


def markdown(text: str) -> Markup:
    """HTML in it stays text, and an image becomes a link, so that nothing is loaded on an author's say."""
    return Markup(_parser().render(text))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"breaks": True}).disable("image")
    parser.core.ruler.push("unstyled", _unstyle)
    return parser


def _unstyle(state: "StateCore") -> None:
    """A table's alignment comes as a style attribute, which the Content-Security-Policy forbids."""
    for token in state.tokens:
        token.attrs.pop("style", None)


_ALL = (money, count, duration, moment, pretty, ticks, markdown, size_text)
FILTERS: dict[str, Callable[..., Any]] = {one.__name__: one for one in _ALL}
