"""The vm residence: a machine under QEMU that lives in memory, with no disk and no network card.

Everything goes in as the initial file system, and comes out as a tar stream on the second serial port. So any kernel
will do: it needs no module.
"""

import asyncio
import os
import platform
import shlex
import shutil
import subprocess
import tarfile
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.residences.box import MAX_OUTPUT, ROOT, Box, Ending, execute
from domain.errors import WorkFailedError
from domain.teams.settings import Machine
from domain.text import one_line

_QEMU = "qemu-system-x86_64"
_BOOT_SECONDS = 60
_INIT = """#!/bin/sh
export PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin HOME=/tmp
mkdir -p /dev /proc /tmp /.result; mount -t devtmpfs dev /dev; mount -t proc proc /proc
for path in {read}; do mount -o bind "$path" "$path" && mount -o remount,bind,ro "$path"; done
(cd {root} && exec {work}) < /.stdin > /.result/stdout 2> /.result/stderr
echo $? > /.result/code
stty -F /dev/ttyS1 raw; tar -c -C / .result {write} > /dev/ttyS1; stty -F /dev/ttyS1 raw
echo b > /proc/sysrq-trigger; reboot -f
"""


class Qemu:
    shares_files = False

    def __init__(self, machine: Machine | None, scratch: Path, env: Mapping[str, str]) -> None:
        self._machine, self._scratch, self._env = machine, scratch, env
        self._accelerator = "kvm" if machine and machine.kvm else "tcg"
        self.name = f"vm (QEMU, {self._accelerator})"

    async def problem(self, *, net: bool) -> str | None:
        if missing := [program for program in (_QEMU, "cpio") if not shutil.which(program)]:
            return f"{missing[0]} is not installed. Install it."
        if platform.machine() != "x86_64":
            return "It runs on x86-64 hosts only. Choose another residence."
        machine = self._machine
        if not (machine and Path(machine.kernel).is_file() and os.path.lexists(Path(machine.root, "bin/sh"))):
            return "It needs a kernel, and a folder with a shell in it. Name them in the setting teams.vm."
        return "A vm has no network. Remove that grant, or choose another residence." if net else None

    async def run(self, box: Box) -> Ending:
        assert self._machine
        with TemporaryDirectory(dir=self._scratch) as folder:
            image, result = Path(folder, "initrd"), Path(folder, "result.tar")
            await asyncio.to_thread(_pack, Path(self._machine.root), box, Path(folder, "root"), image)
            argv = [_QEMU, "-accel", self._accelerator, "-m", str(self._machine.megabytes), "-nodefaults", "-no-reboot"]
            argv += ["-display", "none", "-nic", "none", "-serial", "stdio", "-serial", f"file:{result}"]
            argv += ["-kernel", self._machine.kernel, "-initrd", str(image), "-append", "console=ttyS0 quiet panic=-1"]
            console = await execute(argv, self._env, b"", box.timeout + _BOOT_SECONDS)
            try:
                return await asyncio.to_thread(_unpack, result, Path(folder, "out"), box)
            except (tarfile.TarError, OSError, ValueError, KeyError):
                said = one_line((console.stderr + console.stdout)[-300:].decode(errors="replace"))
                raise WorkFailedError(f"The machine gave no result ({said}).") from None


def _pack(system: Path, box: Box, root: Path, image: Path) -> None:
    shutil.copytree(system, root, symlinks=True)
    for inside, host in sorted({**box.read, **box.write}.items()):
        target = root / inside.lstrip("/")
        if not target.resolve().is_relative_to(root.resolve()):
            raise WorkFailedError(f"{inside} lies behind a link, so a vm cannot be given it.")
        target.parent.mkdir(parents=True, exist_ok=True)
        if host.is_dir():
            shutil.copytree(host, target, symlinks=True, dirs_exist_ok=True)
        else:
            shutil.copy2(host, target)
    (root / ".stdin").write_bytes(box.stdin)
    written = shlex.join(f".{inside}" for inside in box.write)
    (root / "init").unlink(missing_ok=True)
    (root / "init").write_text(
        _INIT.format(read=shlex.join(box.read), root=ROOT, work=shlex.join(box.work), write=written)
    )
    (root / "init").chmod(0o755)
    names = b"".join(bytes(path.relative_to(root)) + b"\0" for path in sorted(root.rglob("*")))
    with image.open("wb") as out:
        subprocess.run(
            ["cpio", "--quiet", "-0", "-o", "-H", "newc", "-R", "0:0"], input=names, stdout=out, cwd=root, check=True
        )


def _unpack(result: Path, out: Path, box: Box) -> Ending:
    """The body wrote this archive, so only plain files and folders are taken from it, and only into `out`."""
    with tarfile.open(result) as archive:
        plain = [
            one for one in archive if one.isfile() or one.isdir() or one.islnk()
        ]  # A file's second name is a link.
        archive.extractall(out, plain, filter="data")
    for inside, copy in box.write.items():
        for old in [path for path in copy.rglob("*") if path.is_file() and not path.is_symlink()]:
            old.unlink()
        shutil.copytree(
            out / inside.lstrip("/"), copy, dirs_exist_ok=True, ignore=_ignore_links_in(copy, out / inside.lstrip("/"))
        )
    stdout, stderr = ((out / ".result" / name).read_bytes()[:MAX_OUTPUT] for name in ("stdout", "stderr"))
    return Ending(int((out / ".result/code").read_text()), stdout, stderr)


def _ignore_links_in(copy: Path, source: Path) -> Callable[[str, list[str]], list[str]]:
    """A link that the copy already had must not be written through."""
    return lambda folder, names: [n for n in names if (copy / Path(folder).relative_to(source) / n).is_symlink()]
