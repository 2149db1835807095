"""The local residence: this machine's programs, in namespaces of their own, by bubblewrap."""

import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from adapters.residences.box import ROOT, Box, Ending, execute
from domain.text import one_line

_SYSTEM = (
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/localtime",
)
_NETWORK = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/pki/tls/certs")


class Bubblewrap:
    name = "local (bubblewrap)"
    shares_files = True

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env

    async def problem(self, *, net: bool) -> str | None:
        if not shutil.which("bwrap"):
            return "bubblewrap is not installed. Install it."
        ending = await self.run(Box(["true"], b"", {ROOT: Path("/usr")}, {}, net, timeout=20))
        said = one_line(ending.stderr.decode(errors="replace"), 200)
        return f"bubblewrap cannot run here ({said}). Allow user namespaces." if ending.code else None

    async def run(self, box: Box) -> Ending:
        # The Python that Harmonic runs on may live outside /usr, and is the one that is sure to be there.
        python = Path(sys.base_prefix).resolve()
        argv = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--clearenv"]
        argv += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", *(["--share-net"] if box.net else [])]
        for path in (*_SYSTEM, *(_NETWORK if box.net else ()), f"{python}/bin", f"{python}/lib"):
            argv += ["--ro-bind-try", path, path]
        mounts = [(inside, "--ro-bind", host) for inside, host in box.read.items()]
        for inside, how, host in sorted([*mounts, *((inside, "--bind", host) for inside, host in box.write.items())]):
            argv += [how, str(host), inside]
        for name, value in {
            "PATH": f"{python}/bin:/usr/local/bin:/usr/bin:/bin",
            "HOME": "/tmp",
            "LANG": "C.UTF-8",
        }.items():
            argv += ["--setenv", name, value]
        argv += ["--remount-ro", "/", "--chdir", ROOT, "--", *box.work]
        # bubblewrap stays inside as process 1, where a body could read whatever environment it was started with.
        return await execute(argv, self._env, box.stdin, box.timeout)
