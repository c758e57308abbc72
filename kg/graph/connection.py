"""HTTP to an outside store: credentials from the environment, retries, and no redirects."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from kg.graph.sparql import FORMATS, Result
from kg.model import limits
from kg.model.errors import KgError, Refused, StoreError
from kg.model.version import __version__
from kg.model.words import quoted

if TYPE_CHECKING:
    import httpx2

USER, PASSWORD, TOKEN = "KG_STORE_USER", "KG_STORE_PASSWORD", "KG_STORE_TOKEN"
PAUSES = (0.5, 2.0, 6.0)  # before each retry
_PASSING = frozenset((408, 429, 500, 502, 503, 504))
_LONGEST_PAUSE = 60
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Answer(NamedTuple):
    status: int
    headers: httpx2.Headers
    content: bytes


def checked_url(typed: str) -> httpx2.URL:
    """A store's address, parsed. No message repeats what was typed, which may hold a password."""
    import httpx2

    try:
        url = httpx2.URL(typed)
    except (httpx2.InvalidURL, ValueError):
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65_535:
        raise Refused("bad_url", "A store's address is an http:// or https:// URL.")
    if url.userinfo:
        raise Refused("bad_url", f"Take the login out of the URL, and set {USER} and {PASSWORD}.")
    return url


def shown(url: httpx2.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}{url.raw_path.decode().partition('?')[0]}"


def _login(user: str, password: str) -> httpx2.Auth:
    """Digest or Basic, as the store asks. A store that offers Digest never sees the password."""
    import httpx2

    digest, basic = httpx2.DigestAuth(user, password), httpx2.BasicAuth(user, password)
    basic_origins: set[tuple[str, bytes]] = set()

    class Login(httpx2.Auth):
        def auth_flow(self, request: httpx2.Request) -> Generator[httpx2.Request, httpx2.Response, None]:
            origin = request.url.scheme, request.url.netloc
            if origin not in basic_origins:
                flow = digest.auth_flow(request)
                response = yield next(flow)
                try:
                    yield flow.send(response)
                    return
                except StopIteration:  # no Digest challenge; some stores forbid a stranger without asking
                    is_stranger = "authorization" not in request.headers
                    if response.status_code != 401 and not (response.status_code == 403 and is_stranger):
                        return
                basic_origins.add(origin)
            yield from basic.auth_flow(request)

    return Login()


class Connection:
    def __init__(self, warn: Callable[[str], None], seconds: float) -> None:
        import httpx2

        self._warn, self._seconds = warn, seconds
        user, password, token = (os.environ.get(name, "") for name in (USER, PASSWORD, TOKEN))
        token = token.strip()
        if not (token.isascii() and token.isprintable()):
            raise Refused("bad_credentials", f"{TOKEN} holds a character that no HTTP header can.")
        self._secrets = [secret for secret in (password, token) if secret]
        self._warned = not self._secrets
        headers = {"User-Agent": f"kg/{__version__}"}
        self._client = httpx2.Client(
            auth=_login(user, password) if user and not token else None,
            headers=headers | ({"Authorization": f"Bearer {token}"} if token else {}),
            timeout=httpx2.Timeout(seconds, connect=min(seconds, 10)),
            follow_redirects=False,
        )

    def close(self) -> None:
        self._client.close()

    def query(
        self,
        url: httpx2.URL,
        query: str,
        accept: str = FORMATS["json"],
        dataset: Mapping[str, Sequence[str]] | None = None,
        *,
        retry: bool = True,
    ) -> Answer:
        fields = {"query": query, **(dataset or {})}
        return self.send("POST", url, retry=retry, data=fields, headers={"Accept": accept})

    def select(
        self,
        url: httpx2.URL,
        query: str,
        dataset: Mapping[str, Sequence[str]] | None = None,
        *,
        retry: bool = True,
    ) -> list[dict[str, str]]:
        content = self.query(url, query, dataset=dataset, retry=retry).content
        try:
            return Result(FORMATS["json"], content).rows()
        except (ValueError, AttributeError, KeyError, TypeError):
            raise not_an_endpoint(url) from None

    def update(self, url: httpx2.URL, update: str, *, retry: bool = True) -> None:
        self.send("POST", url, retry=retry, data={"update": update})

    def send(self, method: str, url: httpx2.URL, *, retry: bool = True, **options: Any) -> Answer:
        """Send a request. Only a request that does no harm when repeated may `retry`."""
        import httpx2

        if not self._warned and url.scheme == "http" and url.host not in _LOOPBACK:
            self._warned = True
            self._warn(f"Credentials go to {url.host} without encryption. Use https.")
        pauses = list(PAUSES) if retry else []
        while True:
            asked = ""
            try:
                answer = self._once(method, url, options)
                if 200 <= answer.status < 300:
                    return answer
                failure, asked = self._failure(url, answer), answer.headers.get("retry-after", "")
            except (httpx2.ReadTimeout, TimeoutError):
                failure = StoreError("remote_timeout", f"{shown(url)} did not answer in {self._seconds:g} s.")
            except (httpx2.HTTPError, NotImplementedError) as error:
                cause = self._redacted(str(error) or type(error).__name__)
                failure = StoreError("remote_unreachable", f"{shown(url)} cannot be reached: {cause}.")
            if not pauses or isinstance(failure, Refused):
                raise failure
            pause = pauses.pop(0)
            pause = min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() and len(asked) < 9 else pause
            self._warn(f"{failure.detail} Trying again in {pause:g} s.")
            time.sleep(pause)

    def _once(self, method: str, url: httpx2.URL, options: Mapping[str, Any]) -> Answer:
        deadline, content = time.monotonic() + self._seconds, bytearray()
        with self._client.stream(method, url, **options) as response:
            for part in response.iter_bytes():
                content += part
                if len(content) > limits.RESULT_BYTES:
                    raise Refused(
                        "too_large", f"The result is over {limits.RESULT_BYTES:,} bytes. Add a LIMIT."
                    )
                if time.monotonic() > deadline:
                    raise TimeoutError
            if sent := response.request.headers.get("authorization", "").partition(" ")[2]:
                self._secrets.append(sent)  # an error page may repeat the request
            return Answer(response.status_code, response.headers, bytes(content))

    def _redacted(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "***")
        return quoted(text, 300)

    def _failure(self, url: httpx2.URL, answer: Answer) -> KgError:
        said = f"{shown(url)} answered {answer.status}"
        if answer.status in (401, 403):
            advice = f"Check {USER} and {PASSWORD}, or {TOKEN}, and that the account may do this."
            return Refused("remote_denied", f"{said}. {advice}")
        if 300 <= answer.status < 400:
            target = answer.headers.get("location", "").partition("?")[0].rpartition("@")[2]
            advice = "kg follows no redirect. If you trust that address, give it instead."
            return Refused("remote_redirect", f"{said}, and points to {self._redacted(target)}. {advice}")
        body = answer.content[:20_000].decode("utf-8", "replace").strip()
        said += f": {self._redacted(body)}." if body else "."
        if answer.status in _PASSING:
            return StoreError("remote_failed", said)
        return Refused(
            "remote_refused", f"{said} Check the URL." if answer.status in (404, 405, 415) else said
        )


def not_an_endpoint(url: httpx2.URL) -> Refused:
    return Refused(
        "remote_refused", f"{shown(url)} gave no SPARQL result. Give the store's query URL as --endpoint."
    )
