"""How numbers, times and prose are written on a page. Each function is a template filter."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from markupsafe import Markup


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


def ticks(text: str) -> Markup:
    """Our messages put commands between backticks."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return Markup.escape(text)
    return Markup().join(Markup("<code>{}</code>").format(part) if i % 2 else part for i, part in enumerate(parts))


FILTERS: dict[str, Callable[..., Any]] = {one.__name__: one for one in (money, count, duration, moment, ticks)}
