"""A stock Firefox, driven by its own Marionette protocol: Playwright needs a patched build."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.support import need_program
from tests.web.servers import free_ports, wait_for

_PATIENCE = 120  # seconds


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()  # its greeting
        self.do("NewSession", timeouts={"implicit": _PATIENCE * 1000})

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def do(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result

    def click(self, selector):
        (element,) = self.do("FindElement", using="css selector", value=selector)["value"].values()
        self.do("ElementClick", id=element)

    def until(self, expression):
        deadline = time.monotonic() + _PATIENCE
        while not self.do("ExecuteScript", script=f"return Boolean({expression})", args=[])["value"]:
            assert time.monotonic() < deadline, expression
            time.sleep(0.1)


@contextmanager
def firefox(profile):
    """It can look up no name, so it reaches nothing but loopback and the disk."""
    (port,) = free_ports(1)
    settings = {"marionette.port": port, "network.dns.disabled": True, "network.proxy.type": 0}
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in settings.items())
    (profile / "user.js").write_text("".join(lines))
    command = [need_program("firefox-esr", "firefox"), "--headless", "--marionette", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(process, port)
            with socket.create_connection(("127.0.0.1", port)) as link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.kill()  # its helpers end with it
