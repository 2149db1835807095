"""A real Gitea on loopback. Forgejo is a fork of it, and keeps its API. Import the `gitea` fixture."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import httpx
import pytest

from tests.support.waiting import PATIENCE, eventually

PROGRAM = Path(__file__).parents[2] / ".tools/gitea/bin/gitea"
PASSWORD = "only-for-tests-1"
NOBODY = 65534
CONFIG = """
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = {page}
[oauth2]
ENABLED = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
"""

_numbers = itertools.count(1)


class Gitea:
    """`harmonic` is an administrator and owns the repositories. `ada` may write to them, and `outsider` only read."""

    page = 10

    def __init__(self):
        self.home = Path(tempfile.mkdtemp(prefix="gitea-"))
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=f"{self.url}/api/v1", timeout=PATIENCE, trust_env=False)
        self.tokens, self.process = {}, None
        (self.home / "app.ini").write_text(CONFIG.format(port=port, page=self.page))
        program = PROGRAM
        self._as = {"cwd": self.home, "env": {"PATH": os.environ["PATH"], "HOME": str(self.home), "USER": "gitea"}}
        if os.getuid() == 0:  # It refuses to run as root, and nobody else may be able to enter this checkout.
            program = shutil.copy(PROGRAM, self.home)
            for path in (self.home, self.home / "app.ini"):
                os.chown(path, NOBODY, NOBODY)
            self._as |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        self._command = [program, "--work-path", self.home, "--config", self.home / "app.ini"]

    def start(self):
        with (self.home / "out").open("w") as log:
            self.process = subprocess.Popen([*self._command, "web"], stdout=log, stderr=log, **self._as)
        eventually(self._answers, "Gitea", seconds=3 * PATIENCE)
        account = ["--username", "harmonic", "--password", PASSWORD, "--email", "harmonic@example.com", "--admin"]
        subprocess.run([*self._command, "admin", "user", "create", *account], check=True, **self._as)
        for name in ("harmonic", "ada", "outsider"):
            if self.tokens:
                user = {"username": name, "password": PASSWORD, "email": f"{name}@example.com"}
                self.api("POST", "/admin/users", **user, must_change_password=False)
            made = self.http.post(f"/users/{name}/tokens", auth=(name, PASSWORD), json={"name": "t", "scopes": ["all"]})
            self.tokens[name] = made.raise_for_status().json()["sha1"]
        self.token = self.tokens["harmonic"]

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self.http.close()
        shutil.rmtree(self.home, ignore_errors=True)

    def api(self, method, path, /, by="harmonic", **body):
        headers = {"Authorization": f"token {self.tokens[by]}"}
        answer = self.http.request(method, path, headers=headers, json=body or None)
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def repository(self):
        """A new, empty one, as `owner/name`."""
        name = self.api("POST", "/user/repos", name=f"shop-{next(_numbers)}", default_branch="main")["full_name"]
        self.api("PUT", f"/repos/{name}/collaborators/ada", permission="write")
        return name

    def remote(self, repository):
        """An address that git can push to."""
        return f"{self.url.replace('//', f'//harmonic:{self.token}@')}/{repository}.git"

    def _answers(self):
        assert self.process.poll() is None, (self.home / "out").read_text()
        try:
            return self.http.get("/version").is_success
        except httpx.TransportError:
            return False


_RUNNING = pytest.StashKey[Gitea]()


@pytest.fixture(scope="session")
def gitea(pytestconfig):
    """One server, however many modules import this."""
    if not PROGRAM.exists():
        pytest.skip("Gitea is not installed. Run .ci/install-gitea.")
    if _RUNNING not in pytestconfig.stash:
        server = Gitea()
        pytestconfig.add_cleanup(server.stop)
        server.start()
        pytestconfig.stash[_RUNNING] = server
    return pytestconfig.stash[_RUNNING]
