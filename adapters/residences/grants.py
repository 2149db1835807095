"""Which of the host's paths a team may name."""

from collections.abc import Sequence
from pathlib import Path

from domain.errors import RefusedError


def resolve(path: str, roots: Sequence[str], forbidden: Path) -> Path:
    """The real path, with links followed. `forbidden` is Harmonic's own data, which no root opens."""
    if not Path(path).is_absolute():
        raise RefusedError(f"{path} is not an absolute path.")
    real = Path(path).resolve()
    if not any(real.is_relative_to(Path(root).resolve()) for root in roots):
        leads = f" leads to {real}, which" if real != Path(path) else ""
        raise RefusedError(f"{path}{leads} is not under the service's roots ({', '.join(roots) or 'there are none'}).")
    if real.is_relative_to(forbidden) or forbidden.is_relative_to(real):
        raise RefusedError(f"{path} would open Harmonic's data directory.")
    if not real.exists():
        raise RefusedError(f"{path} does not exist.")
    return real
