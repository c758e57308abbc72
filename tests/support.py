"""A real git repository to run kg in, through its command line."""

import contextlib
import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest
from kg.cli.main import main

from kg.model.actors import Actor
from kg.store.workspace import Workspace

KG = [sys.executable, "-P", "-m", "kg"]


def need_program(*names):
    """The path of the first program found. Without one the test is skipped, or under CI fails."""
    for name in names:
        if path := shutil.which(name):
            return path
    missing = f"{names[0]} is not installed"
    return pytest.fail(missing) if os.environ.get("CI") else pytest.skip(missing)


def run_sql(database, statement):
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(statement).fetchall()


def failed(diagnosis):
    """The checks of `kg doctor` that failed, by part."""
    return {check["part"]: check for check in diagnosis["checks"] if not check["ok"]}


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Repo:
    def __init__(self, root, git=True):
        self.root = Path(root).resolve()
        self.root.mkdir(parents=True, exist_ok=True)
        if git:
            self.git("init", "-q", "-b", "main", "--template=")

    @property
    def journal(self):
        return self.root / ".world-model/journal.db"

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        command = ["git", *identity, *arguments]
        return subprocess.run(
            command, cwd=self.root, check=True, capture_output=True, text=True
        ).stdout.strip()

    def commit(self, message="change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def write(self, files):
        """Text is dedented and loses its first blank line; bytes go as they are; None deletes."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            path.write_bytes(textwrap.dedent(content).removeprefix("\n").encode() if is_text else content)
        return self

    def edit(self, name, old, new):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        return self.write({name: text.replace(old, new).encode()})

    def kg(self, *arguments, stdin="", cwd="."):
        """Run a command in this process."""
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="") for _ in range(2))
        real_stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8")
        try:
            with (
                contextlib.chdir(self.root / cwd),
                contextlib.redirect_stdout(out),
                contextlib.redirect_stderr(err),
            ):
                code = main([str(argument) for argument in arguments])
        finally:
            sys.stdin = real_stdin
        return Result(code, *(stream.detach().getvalue().decode() for stream in (out, err)))

    def spawn(self, *arguments, stdin="", env=None):
        """Run a command as a process of its own."""
        done = subprocess.run(
            [*KG, *map(str, arguments)],
            cwd=self.root,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, **(env or {})},
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def json(self, *arguments, code=0, **options):
        result = self.kg(*arguments, "--json", **options)
        assert result.code == code, result
        return result.json

    def build(self, *arguments):
        return self.json("build", *arguments)

    def facts(self, *arguments):
        return self.json("query", *arguments)["facts"]

    def edges(self, predicate):
        """(subject, object) of each fact that is observed now."""
        return {
            (f["subject"], f["object"]) for f in self.facts() if f["predicate"] == predicate and f["observed"]
        }

    def workspace(self, channel="api"):
        return Workspace(str(self.root), Actor(channel))
