"""Shell completion."""

from typing import Literal

from ops.cli.main import build
from ops.cli.session import Session


def completion(shell: Literal["bash", "zsh", "fish"], /, *, session: Session = Session()) -> None:
    """Print the completion script for a shell. For bash: `source <(harmonic completion bash)`."""
    script = build().generate_completion(shell=shell)
    session.show({"shell": shell, "script": script}, script)
