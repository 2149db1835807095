"""Where a repository is hosted, as far as its address tells. The network is never asked."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote, urlsplit

Kind = Literal["github", "gitlab", "forgejo", "git"]
NAMES: dict[Kind, str] = {"github": "GitHub", "gitlab": "GitLab", "forgejo": "Forgejo", "git": "git"}

_SCP = re.compile(r"(?:[^/]*@)?(\[[^/\]]+\]|[^/:]+):(?!:)(.+)")
_SSH = ("ssh", "git+ssh", "ssh+git", "git")
_SEGMENT = re.compile(r"[\w~.+-]+")
# Hosts that take SSH on port 443, or only redirect, and the aliases that people give a second key in ~/.ssh/config.
_ALIAS = re.compile(r"(?:www\.|ssh\.|altssh\.)?(github\.com|gitlab\.com|codeberg\.org)(?:[-_][\w-]+)?")
_WORDS: dict[str, Kind] = {"github": "github", "gitlab": "gitlab", "forgejo": "forgejo", "gitea": "forgejo"}


@dataclass(frozen=True)
class Address:
    """A repository's home page, without credentials. `host` has the port, if the web has one of its own."""

    scheme: str
    host: str
    path: str

    @classmethod
    def parse(cls, remote: str) -> "Address | None":
        """None for a local path, or anything else that names no owner and repository on a host."""
        remote = remote.strip()
        if "://" not in remote and (scp := _SCP.fullmatch(remote)):
            remote = f"ssh://{scp[1]}/{scp[2]}"
        try:
            url = urlsplit(remote)
            name, port = url.hostname, url.port
        except ValueError:
            return None
        segments = [part for part in unquote(url.path).rstrip("/").removesuffix(".git").split("/") if part]
        plain = all(_SEGMENT.fullmatch(part) and part.strip(".") for part in segments)
        if not name or url.scheme not in ("http", "https", *_SSH) or len(segments) < 2 or not plain:
            return None
        if alias := _ALIAS.fullmatch(name):
            return cls("https", alias[1], "/".join(segments))
        host = f"[{name}]" if ":" in name else name
        if url.scheme in _SSH:  # Its port says nothing of the web's.
            return cls("https", host, "/".join(segments))
        usual = port in (None, 443 if url.scheme == "https" else 80)
        return cls(url.scheme, host if usual else f"{host}:{port}", "/".join(segments))

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.host}/{self.path}"

    @property
    def hostname(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def owner_and_name(self) -> str:
        return "/".join(self.path.split("/")[-2:])

    @property
    def site(self) -> str:
        """The root of a forge that has no subgroups, and may be served from a folder."""
        return self.url.removesuffix(f"/{self.owner_and_name}")

    @property
    def kind(self) -> Kind | None:
        if self.hostname.endswith(".ghe.com"):
            return "github"
        if self.hostname == "codeberg.org":
            return "forgejo"
        return next((_WORDS[word] for word in re.split(r"[.-]", self.hostname) if word in _WORDS), None)
