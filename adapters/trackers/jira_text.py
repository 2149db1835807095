"""Jira's two languages: Atlassian Document Format, and JQL."""

import re
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from domain.errors import NeedsOperatorError

_DEEPEST = 60
_JQL_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\\.|\border\s+by\b|.""", re.DOTALL | re.IGNORECASE)


class Adf(Struct, omit_defaults=True):
    type: str
    text: str = ""
    content: list["Adf"] = []
    marks: list["Adf"] = []
    attrs: dict[str, Any] = {}


def document(text: str) -> dict[str, object]:
    lines = [{"type": "paragraph", "content": [{"type": "text", "text": line}]} for line in text.splitlines() if line]
    return {"type": "doc", "version": 1, "content": lines}


def markdown(node: Adf | str | None, depth: int = 0) -> str:
    """Data Center's text is a string already. A node of an unknown type gives the text inside it."""
    if not isinstance(node, Adf):
        return node or ""
    if depth > _DEEPEST:
        return "[…]"
    parts, attrs = [markdown(child, depth + 1) for child in node.content], node.attrs
    match node.type:
        case "text":
            return _marked(node)
        case "hardBreak":
            return "\n"
        case "rule":
            return "---"
        case "paragraph" | "decisionItem" | "caption":
            return "".join(parts)
        case "heading":
            return f"{'#' * int(attrs.get('level', 1))} {''.join(parts)}"
        case "codeBlock":
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", "".join(parts)))])
            return f"{fence}{attrs.get('language') or ''}\n{''.join(parts)}\n{fence}"
        case "blockquote":
            return "\n".join(f"> {line}".rstrip() for line in "\n\n".join(parts).split("\n"))
        case "bulletList" | "decisionList":
            return "\n".join(_item("- ", part) for part in parts)
        case "orderedList":
            return "\n".join(_item(f"{n}. ", part) for n, part in enumerate(parts, int(attrs.get("order", 1))))
        case "taskList":
            pairs = zip(node.content, parts, strict=True)
            return "\n".join(_item("  ", part) if child.type == "taskList" else part for child, part in pairs)
        case "taskItem" | "blockTaskItem":
            return _item("- ", f"[{'x' if attrs.get('state') == 'DONE' else ' '}] {''.join(parts)}")
        case "listItem":
            return "\n".join(parts)
        case "table" if parts:
            return "\n".join([parts[0], "|" + " --- |" * len(node.content[0].content), *parts[1:]])
        case "tableRow":
            return "|" + "".join(" {} |".format(part.replace("\n", " ").replace("|", r"\|")) for part in parts)
        case "media" | "mediaInline":
            return f"[attachment: {attrs.get('alt') or attrs.get('url') or attrs.get('id')}]"
        case "date" if re.fullmatch(r"\d{1,14}", stamp := str(attrs.get("timestamp"))):
            return datetime.fromtimestamp(int(stamp) / 1000, UTC).date().isoformat()
    own = next((str(attrs[key]) for key in ("text", "url", "title", "shortName") if attrs.get(key)), "")
    return "\n\n".join(part for part in (own, *parts) if part)


def _item(bullet: str, text: str) -> str:
    return bullet + text.replace("\n", "\n" + " " * len(bullet))


def _marked(node: Adf) -> str:
    """Emphasis is left out. Struck text stays marked, since it means the opposite of what it says."""
    text, marks = node.text, {mark.type: mark.attrs for mark in node.marks}
    text = f"`{text}`" if "code" in marks else text
    text = f"~~{text}~~" if "strike" in marks else text
    href = marks.get("link", {}).get("href")
    return f"[{text}]({href})" if href and href != text else text


def clause(jql: str) -> str:
    """Extra JQL as something that stays inside a pair of brackets. A saved filter's ORDER BY is cut off."""
    depth, end = 0, len(jql)
    for token in _JQL_TOKEN.finditer(jql):
        if depth == 0 and token[0][:5].lower() == "order":
            end = token.start()
            break
        if token[0] in ('"', "'", "\\"):
            raise NeedsOperatorError(f"Extra JQL has an unfinished {token[0]} at character {token.end()}. Correct it.")
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth < 0:
            raise NeedsOperatorError(f"Extra JQL closes a bracket at character {token.end()} that it did not open.")
    if depth:
        raise NeedsOperatorError("Extra JQL leaves a bracket open. Close it.")
    return jql[:end] if jql[:end].strip() else ""
