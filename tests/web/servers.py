"""Real servers on loopback, each ended by the fixture that started it."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from importlib import metadata

from tests.support import KG, need_program

VIRTUOSO_INI = """
[Database]
DatabaseFile = virtuoso.db
ErrorLogFile = virtuoso.log
LockFile = virtuoso.lck
TransactionFile = virtuoso.trx
xa_persistent_file = virtuoso.pxa
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
[HTTPServer]
ServerPort = 127.0.0.1:{http}
ServerThreads = 4
"""


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


@contextmanager
def running(command, folder, output=subprocess.DEVNULL):
    variables = {name: value for name, value in os.environ.items() if not name.startswith("KG_")}
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=output) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(process, port):
    deadline = time.monotonic() + 180
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return socket.create_connection(("127.0.0.1", port)).close()
        except OSError:
            time.sleep(0.1)
    raise AssertionError(f"{process.args[0]} did not start")


@contextmanager
def explorer(repo):
    with running([*KG, "serve", "--port", "0", "--json"], repo.root, subprocess.PIPE) as process:
        yield json.loads(process.stdout.readline())["url"]


@contextmanager
def oxigraph(folder):
    program = next(file.locate() for file in metadata.files("oxigraph") if file.stem == "oxigraph")
    [port] = free_ports(1)
    with running([program, "serve", "--location", ".", "--bind", f"127.0.0.1:{port}"], folder) as process:
        wait_for(process, port)
        yield f"http://127.0.0.1:{port}"


@contextmanager
def virtuoso(folder):
    program = need_program("virtuoso-t")
    sql, http = free_ports(2)
    (folder / "virtuoso.ini").write_text(VIRTUOSO_INI.format(sql=sql, http=http))
    with running([program, "+foreground", "+configfile", "virtuoso.ini"], folder) as process:
        wait_for(process, sql)
        wait_for(process, http)
        yield f"http://127.0.0.1:{http}"
