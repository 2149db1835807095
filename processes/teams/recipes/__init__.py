"""Team files to start from."""

from importlib.resources import files


def recipes() -> dict[str, str]:
    """Each one's text, by its name."""
    found = sorted((file for file in files(__name__).iterdir() if file.name.endswith(".toml")), key=lambda f: f.name)
    return {file.name.removesuffix(".toml"): file.read_text("utf-8") for file in found}
