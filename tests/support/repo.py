import subprocess
from pathlib import Path


class Repo:
    """A user's repository, handled as the user would."""

    def __init__(self, path: Path):
        self.path = path

    @classmethod
    def create(cls, path, files=None, *options):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q", "-b", "main", *options)
        repo.git("config", "user.name", "Ada")
        repo.git("config", "user.email", "ada@example.com")
        if files != {}:
            repo.commit(files or {"README.md": "hello\n", "a.txt": "a\n", "b.txt": "b\n", ".gitignore": "*.env\n"})
        return repo

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def read(self, name):
        return (self.path / name).read_text()

    def has(self, name):
        return (self.path / name).exists()

    def commit(self, files, message="A commit of the user's"):
        for name, text in files.items():
            self.write(name, text)
        self.git("add", "--", *files)
        self.git("commit", "-qm", message, "--", *files)
        return self.head

    def hook(self, name, script):
        self.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n")
        (self.path / ".git/hooks" / name).chmod(0o755)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @property
    def branches(self):
        return self.git("branch", "--format=%(refname:short)").split()

    @property
    def status(self):
        return self.git("status", "--porcelain").splitlines()

    def merges(self, branch="main"):
        return self.git("log", "--first-parent", "--merges", "--format=%s", branch).splitlines()
