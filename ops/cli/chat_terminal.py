"""A Conversation with a person at the terminal."""

import sys
import termios
from contextlib import suppress
from importlib import import_module
from typing import Any

from domain.errors import UnavailableError
from ops.cli import terminal
from ops.cli.chat_turns import Follower, request_lines, send
from ops.cli.session import Session
from ops.client import ServiceError

_HELP = "Ctrl-C interrupts a turn. /task [WHAT TO DO] makes a Task of it, /end ends it, and /quit or Ctrl-D leaves."
_KEYS = {"y": "ONCE", "c": "CONVERSATION", "a": "RULE", "n": "DENY"}


def converse(session: Session, chat: Any) -> None:
    if sys.stdin.isatty():
        with suppress(ImportError):  # Without it there is no line editing, and all else works.
            import_module("readline").parse_and_bind("set enable-bracketed-paste on")
    print(terminal.paint(f"Conversation {chat['id']} with {chat['harness']} in {chat['workspace']}", "strong"))
    print(terminal.paint(_HELP, "quiet"))
    with suppress(EOFError, KeyboardInterrupt):
        if chat["turns"]:
            print(terminal.paint(f"\n> {chat['turns'][-1]['said']}", "strong"))
            _attend(session, chat)
        while chat["state"] != "ENDED" and (line := input("\n> ").strip()) != "/quit":
            try:
                chat = _act(session, chat, line)
            except (ServiceError, UnavailableError) as error:
                print(terminal.paint(str(error), "bad"))
                session = Session(data_dir=session.data_dir)  # A service that restarts may get another address.
    again = f"Go on with `harmonic chat --resume {chat['id']}`."
    print(
        terminal.paint(f"\nConversation {chat['id']} has ended." if chat["state"] == "ENDED" else f"\n{again}", "quiet")
    )


def _act(session: Session, chat: Any, line: str) -> Any:
    match line.partition(" "):
        case "", _, _:
            pass
        case "/help", _, "":
            print(_HELP)
        case "/end", _, "":
            return send(session, "endConversation", id=chat["id"])
        case "/task", _, prompt:
            task = send(session, "conversationToTask", "id title", id=chat["id"], prompt=prompt.strip() or None)
            print(terminal.paint(f"Task {task['id']}: {task['title']}", "good"))
        case _:
            _attend(session, send(session, "sayInConversation", id=chat["id"], text=line))
    return chat


def _attend(session: Session, chat: Any) -> None:
    follower, interrupted = Follower(session, chat), False
    while True:
        try:
            if not (request := follower.follow()["request"]):
                return
            _answer(session, chat["id"], request)
        except KeyboardInterrupt:
            if interrupted:
                raise
            interrupted = True
            print()
            send(session, "interruptConversation", "id", id=chat["id"])


def _answer(session: Session, chat_id: int, request: Any) -> None:
    if sys.stdin.isatty():  # What was typed before the request was shown is no answer to it.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    print(request_lines(request))
    always = f"  [a] always {request['kind']} in this Workspace" * request["canBeRule"]
    question = terminal.safe(f"[y] once  [c] for this Conversation{always}  [n] deny: ")
    while (key := input(question).strip().lower()) not in _KEYS or (key == "a" and not always):
        print("Type one of those letters.")
    try:
        send(session, "answerConversation", "id", id=chat_id, decision=_KEYS[key], requestId=request["id"])
    except ServiceError as error:  # It was answered elsewhere, and the turn goes on.
        print(terminal.paint(str(error), "waiting"))
