"""harmonic prompt"""

import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from domain.errors import InvalidError
from domain.text import counted
from ops.cli import terminal
from ops.cli.session import InWorkspace, Session, pairs

app = App(name="prompt", help="What Harmonic says to agents. Without --workspace, the global texts.")

_PART = "key name description tags text source required usedBy problems placeholders { name help required material }"


@app.command(name="list")
def list_(anatomy: str | None = None, /, *, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Show the parts of each kind of prompt, in the order that they are sent.

    Parameters
    ----------
    anatomy
        Only this kind, with the conditions that its preview takes.
    """
    ask = session.client.ask
    known = ask("{ promptAnatomies { key name conditions { key label default options { key } } } }")
    query = """query($a: String!, $w: String) { promptPreview(anatomy: $a, workspace: $w) {
        cards { condition alternatives includedBy part { key name tags } } } }"""
    found, shown = [], []
    for key in [anatomy] if anatomy else [one["key"] for one in known]:
        cards = ask(query, a=key, w=workspace)["cards"]
        found.append(one := next(one for one in known if one["key"] == key) | {"cards": cards})
        shown += [terminal.paint(f"{one['name']} ({key})", "strong"), terminal.table(None, map(_row, cards)), ""]
        if anatomy:
            rows = [(c["key"], "|".join(o["key"] for o in c["options"]), c["label"]) for c in one["conditions"]]
            shown += [terminal.table(("CONDITION", "VALUES", ""), rows), ""]
    session.show(found, terminal.lines(shown[:-1]))


@app.command
def show(
    part: str,
    /,
    *,
    text: Annotated[bool, Parameter(help="Print only the text, to edit and set again.")] = False,
    workspace: InWorkspace = None,
    session: Session = Session(),
) -> None:
    """Show a part's text, and the placeholders that it takes."""
    query = f"query($k: String!, $w: String) {{ promptPart(key: $k, workspace: $w) {{ {_PART} }} }}"
    found = session.client.ask(query, k=part, w=workspace)
    placeholders = [(f"{{{one['name']}}}", one["help"]) for one in found["placeholders"]]
    card = [
        terminal.paint(f"{found['name']} ({_words(found['tags'])})", "strong"),
        found["description"],
        f"Used by: {', '.join(found['usedBy']) or 'nothing'}",
        *([f"Must contain: {' '.join(found['required'])}"] if found["required"] else []),
        *(terminal.paint(problem, "bad") for problem in found["problems"]),
        f"\n{found['text']}\n",
        terminal.table(("PLACEHOLDER", ""), placeholders),
    ]
    session.show(found, found["text"] if text else terminal.lines(card))


@app.command(name="set")
def set_(
    part: str,
    file: Annotated[str, Parameter(allow_leading_hyphen=True, help="A UTF-8 file, or - for standard input.")],
    /,
    *,
    workspace: InWorkspace = None,
    session: Session = Session(),
) -> None:
    """Change a part's text, from the next time that it is sent."""
    query = f"""mutation($k: String!, $t: String!, $w: String) {{
        setPrompt(key: $k, text: $t, workspace: $w) {{ {_PART} }} }}"""
    saved = session.client.ask(query, k=part, t=_read(file), w=workspace)
    session.show(saved, f"{saved['name']} is saved {f'for {workspace}' if workspace else 'globally'}.")


@app.command
def revert(part: str, /, *, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Go back to the global text or, without --workspace, to Harmonic's own."""
    query = f"mutation($k: String!, $w: String) {{ revertPrompt(key: $k, workspace: $w) {{ {_PART} }} }}"
    found = session.client.ask(query, k=part, w=workspace)
    session.show(found, f"{found['name']} now has the {found['source'].lower()} text.")


@app.command
def preview(
    anatomy: str = "implementation",
    /,
    *,
    when: list[str] | None = None,
    value: list[str] | None = None,
    draft: list[str] | None = None,
    critic: str | None = None,
    workspace: InWorkspace = None,
    session: Session = Session(),
) -> None:
    """Print what an agent would be sent.

    Parameters
    ----------
    anatomy
        implementation, nudges, conflicts, epic or critic.
    when
        CONDITION=VALUE, or CONDITION to turn it on. `harmonic prompt list ANATOMY` shows them.
    value
        PLACEHOLDER=TEXT, in place of the sample.
    draft
        PART=FILE, to try a text without saving it. Fails if it could not be saved.
    critic
        The Critic whose prompt to use. Else the first.
    """
    query = """query($a: String!, $w: String, $c: [PromptEntry!], $v: [PromptEntry!], $d: [PromptEntry!], $k: String) {
        promptPreview(anatomy: $a, workspace: $w, conditions: $c, values: $v, drafts: $d, critic: $k) {
            text sections { part text } conditions { key value } problems { part message } } }"""
    conditions = pairs("--when", [one if "=" in one else f"{one}=on" for one in when or ()])
    drafts = {part: _read(file) for part, file in pairs("--draft", draft).items()}
    given = {"c": conditions, "v": pairs("--value", value), "d": drafts}
    entries = {name: [{"key": key, "value": text} for key, text in one.items()] for name, one in given.items()}
    found = session.client.ask(query, a=anatomy, w=workspace, k=critic, **entries)
    if found["problems"]:
        raise InvalidError(" ".join(problem["message"] for problem in found["problems"]))
    session.show(found, found["text"] or "Nothing is sent under these conditions.")


@app.command
def search(*words: str, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Find the parts whose name, description or text holds a phrase."""
    query = """query($q: String!, $w: String) {
        searchPrompts(query: $q, workspace: $w) { part { key name anatomies } fields excerpt } }"""
    found = session.client.ask(query, q=" ".join(words), w=workspace)
    rows = [(m["part"]["key"], ", ".join(m["part"]["anatomies"]), _words(m["fields"]), m["excerpt"]) for m in found]
    table = [terminal.table(("PART", "ANATOMY", "IN", ""), rows)] if rows else []
    session.show(found, terminal.lines([*table, f"Found in {counted(len(found), 'part')}."]))


def _row(card: Any) -> tuple[str, ...]:
    part, inside = card["part"], card["includedBy"]
    when = f"inside {inside}" if inside else card["condition"] or "always"
    return ("    " if inside else "  ") + part["key"], _words(part["tags"]), when


def _words(names: list[str]) -> str:
    return ", ".join(name.lower().replace("_", " ") for name in names)


def _read(file: str) -> str:
    try:
        return (sys.stdin.buffer.read() if file == "-" else Path(file).expanduser().read_bytes()).decode("utf-8-sig")
    except OSError as error:
        raise InvalidError(
            f"{file!r} cannot be read: {error.strerror}. Name a file, or - for standard input."
        ) from None
    except UnicodeDecodeError as error:
        raise InvalidError(f"The text is not UTF-8 (at byte {error.start}). Save it as UTF-8.") from None
