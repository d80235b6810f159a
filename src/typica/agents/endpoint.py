"""A chat model behind an OpenAI-compatible address."""

import base64
import io
import ipaddress
import json
import math
import os
import random
import time
from collections.abc import Mapping, Sequence
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import Any

import httpx

from typica.base.errors import InputError
from typica.base.wording import counted, quoted, shortened

KEY_VARIABLE = "TYPICA_API_KEY"
MOST_ANSWER_BYTES = 4 * 2**20

_PASSING = {408, 409, 425, 429, 500, 502, 503, 504, 529}
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0
_PICTURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
_CURES = {
    401: "Put the key in the environment variable {variable}.",
    403: "Check the key in the environment variable {variable}.",
    404: "Check the model's name, and the address, which usually ends in /v1.",
}


class EndpointError(InputError):
    """The model gave no answer."""


class _PassingError(EndpointError):
    def __init__(self, cause: str, pause: float = 0.0) -> None:
        super().__init__(cause)
        self.pause = pause


class ChatEndpoint:
    """Talk to any model that is served with OpenAI's chat completions protocol.

    Parameters
    ----------
    url : str
        The base address, such as ``http://127.0.0.1:8080/v1``. There is no default.
    model : str, optional
        The model's name; a server that holds one model may need none.
    persona : str, optional
        The system prompt.
    key_variable : str
        The environment variable that holds the key, if the server wants one. It is read for each
        request and kept nowhere. The default is typica's own, so that a key meant for one
        provider does not go to another.
    timeout : float
        Seconds to wait for one answer.
    retries : int
        Further attempts after a time-out, a lost connection or a busy server.
    **settings
        Further fields of the request, such as `temperature` or `max_tokens`.
    """

    def __init__(
        self,
        url: str,
        model: str | None = None,
        *,
        persona: str | None = None,
        key_variable: str = KEY_VARIABLE,
        timeout: float = 60.0,
        retries: int = 3,
        **settings: Any,
    ) -> None:
        if not 0 < timeout < math.inf or retries < 0:
            raise InputError(
                f"Give a time-out above 0 and 0 or more retries, not {timeout} and {retries}."
            )
        if secret := {"key", "api_key", "token"} & settings.keys():
            raise InputError(f"Leave out {secret.pop()}, and set the variable {key_variable}.")
        self._url = _address(url, key_variable)
        self.url = str(self._url.copy_with(query=None))
        """The address without its query, fit to be shown and stored."""
        self.model, self.persona, self.key_variable = model, persona, key_variable
        self.timeout, self.retries = timeout, retries
        self.settings = {name: value for name, value in settings.items() if value is not None}
        self.history: list[dict[str, str]] = []
        self._key()

    def __repr__(self) -> str:
        return f"ChatEndpoint({self.url!r}, model={self.model!r})"

    def reply(self, text: str) -> str:
        """Go on with the conversation. After a failure it stands as it did before."""
        said = {"role": "user", "content": text}
        answer = self.complete([*self.history, said])
        self.history += [said, {"role": "assistant", "content": answer}]
        return answer

    def reset(self) -> None:
        """Forget the conversation."""
        self.history = []

    def complete(self, messages: Sequence[Mapping[str, Any]], image: Any = None) -> str:
        """Return the answer to `messages`, each with a `role` and a `content`, keeping nothing.

        Threads may share the endpoint. The persona goes first unless a system message does.
        `image` (a path, the bytes of a PNG, JPEG, GIF or WebP file, or a Pillow image) is
        attached to the user's last message.
        """
        sent = [dict(message) for message in messages]
        asked = [message for message in sent if message.get("role") == "user"]
        if not asked:
            raise InputError("Give at least one message whose role is 'user'.")
        if image is not None:
            content = asked[-1]["content"]
            parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
            asked[-1]["content"] = [{"type": "image_url", "image_url": _inline(image)}, *parts]
        if self.persona and sent[0].get("role") != "system":
            sent.insert(0, {"role": "system", "content": self.persona})
        named = {"model": self.model} if self.model else {}
        body = json.dumps({**self.settings, **named, "messages": sent, "stream": False}).encode()
        attempt = 0
        while True:
            try:
                return self._ask(body)
            except _PassingError as error:
                if attempt == self.retries:
                    raise EndpointError(
                        f"{self.url}: {error} in {counted(attempt + 1, 'attempt')}. "
                        "Check that the server runs, or allow it more time."
                    ) from None
                pause = _FIRST_PAUSE * 2**attempt * random.uniform(0.75, 1.25)
                time.sleep(min(max(pause, error.pause), _LONGEST_PAUSE))
                attempt += 1

    def _key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.key_variable} holds characters that no key has. Set it again.")
        if key and self._url.scheme == "http" and not _is_loopback(self._url.host):
            raise InputError(
                f"{self.url}: the key in {self.key_variable} would cross the network unencrypted. "
                "Use https or a tunnel, or unset the variable."
            )
        return key

    def _ask(self, body: bytes) -> str:
        key = self._key()
        response, text = self._post(body, {"Authorization": f"Bearer {key}"} if key else {})
        if key and not response.is_success:
            text = text.replace(key, "[key]")  # Some servers quote the key that they refuse.
        status = f"{response.status_code} {quoted(' '.join(text.split()), 200)}"
        if response.status_code in _PASSING:
            pause = response.headers.get("retry-after", "")
            raise _PassingError(f"it answered {status}", float(pause) if pause.isdecimal() else 0)
        if response.is_redirect:
            raise EndpointError(f"{self.url}: it points to another address. Give that one instead.")
        if not response.is_success:
            cure = _CURES.get(response.status_code, "Check the model's name and settings.")
            raise EndpointError(
                f"{self.url}: it answered {status}. {cure.format(variable=self.key_variable)}"
            )
        try:
            message = json.loads(text)["choices"][0]["message"]
            content = message.get("content") or message.get("refusal") or ""
            if isinstance(content, list):
                content = "".join(part.get("text", "") for part in content)
            # A reasoning model may put its thoughts before the answer.
            return content.rpartition("</think>")[2].strip()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise EndpointError(
                f"{self.url}: the answer is no chat completion. "
                "Check the address, which usually ends in /v1."
            ) from None

    def _post(self, body: bytes, headers: dict[str, str]) -> tuple[httpx.Response, str]:
        deadline, data = time.monotonic() + self.timeout, bytearray()
        try:
            with _client(not _is_loopback(self._url.host)).stream(
                "POST",
                self._url,
                content=body,
                headers={"Content-Type": "application/json", **headers},
                timeout=self.timeout,
            ) as response:
                for part in response.iter_bytes():
                    data += part
                    if len(data) > MOST_ANSWER_BYTES:
                        raise EndpointError(
                            f"{self.url}: the answer is over {MOST_ANSWER_BYTES >> 20} MB. "
                            "Check that this is a chat model's address."
                        )
                    if time.monotonic() > deadline:  # httpx times each read, not the whole.
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException:
            raise _PassingError(f"no answer within {self.timeout:g} s") from None
        except httpx.HTTPError as error:
            raise _PassingError(f"no connection ({shortened(str(error), 120)})") from None
        return response, data.decode(errors="replace")


def _address(url: str, key_variable: str) -> httpx.URL:
    try:
        address = httpx.URL(url.strip())
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host or (address.port or 0) > 65535:
        raise InputError("Give the model's whole address, such as http://127.0.0.1:8080/v1.")
    if address.userinfo:
        raise InputError(f"Take the password out of the address, and put it in {key_variable}.")
    base = address.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return address.copy_with(path=f"{base}/chat/completions", fragment=None)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@cache
def _client(proxied: bool) -> httpx.Client:
    """Connections are kept between requests, and cookies are not. No proxy reaches our loopback."""
    return httpx.Client(
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        verify=httpx.create_ssl_context(),
        trust_env=proxied,
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
    )


def _inline(image: Any) -> dict[str, str]:
    if isinstance(image, str | os.PathLike):
        image = Path(image).read_bytes()
    elif not isinstance(image, bytes):
        buffer = io.BytesIO()
        image.save(buffer, "PNG")
        image = buffer.getvalue()
    kind = next((kind for start, kind in _PICTURES.items() if image.startswith(start)), None)
    if kind is None:
        raise InputError("A chat model takes PNG, JPEG, GIF or WebP images. Convert this one.")
    return {"url": f"data:image/{kind};base64,{base64.b64encode(image).decode()}"}
