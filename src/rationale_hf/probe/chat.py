"""Ask an OpenAI-compatible server for a reply, in the dialect that it takes."""

import ipaddress
import math
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any
from urllib.parse import parse_qsl, urlsplit

# OpenAI's newer models refuse the first name. TGI and some of Azure's give five tokens, and LM Studio none.
_LENGTH_NAMES, _TOP_TOKENS = ("max_tokens", "max_completion_tokens"), (20, 5, 0)
_TRIAL = "Is water wet? Answer yes or no."
_REFUSALS = (400, 413, 422)  # which may be the fault of one text
_ALWAYS_READ = 1000  # characters that fit in any model's context
_PADDING = "\n" + " ok" * 4


class RefusedError(ValueError):
    pass


@dataclass(frozen=True)
class Reply:
    text: str
    options: list[tuple[Any, float]]  # the likeliest first tokens, with their probabilities
    read: int  # how many tokens the server read; 0 if it does not say


@dataclass(frozen=True)
class Dialect:
    length_name: str
    top_tokens: int
    trial_read: int = 0


class Chat:
    def __init__(self, url: str, model: str | None, key: str | None, timeout: float, retries: int) -> None:
        import httpx2
        import openai

        parts = urlsplit(url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        azure, key = "/openai/deployments/" in path, (key or "").strip() or "none"
        whole = azure or path.endswith("/v1") or path != parts.path.rstrip("/")
        # A client that is given its transport takes no proxy from the environment.
        direct: dict[str, Any] = {"transport": httpx2.HTTPTransport()} if is_loopback(parts.hostname or "") else {}
        self._client = openai.OpenAI(
            base_url=parts._replace(path=path if whole else f"{path}/v1", query="", fragment="").geturl(),
            api_key=key,  # with none at all, the client would send the user's OpenAI key
            timeout=timeout,
            max_retries=retries,
            default_query=dict(parse_qsl(parts.query)),
            http_client=openai.DefaultHttpxClient(follow_redirects=False, **direct),
        )
        # It would also send this machine's description, and any headers that the user has set for OpenAI.
        self._headers: dict[str, Any] = dict.fromkeys(self._client.default_headers, openai.omit)
        self._headers |= dict.fromkeys(("Accept", "Content-Type"), "application/json") | {"User-Agent": "rationale-hf"}
        self._headers |= {"api-key": key, "Authorization": openai.omit} if azure else {"Authorization": f"Bearer {key}"}
        self._url, self._model, self._tries = url, model, retries + 1
        self._longest = (1, 0)  # the characters and tokens of the longest message that was read whole

    @cached_property
    def dialect(self) -> Dialect:
        """Learned from a trial request, so that a fault of the settings is not taken for a fault of the texts."""
        refusals = []
        for top_tokens, length_name in product(_TOP_TOKENS, _LENGTH_NAMES):
            try:
                reply = self._post(Dialect(length_name, top_tokens), _TRIAL)
                return Dialect(length_name, top_tokens if reply.options else 0, reply.read)
            except RefusedError as error:
                refusals.append(error)
        raise OSError(f"{refusals[-1]} It refuses a trial request too, so the texts are not the cause.")

    def reply(self, message: str, begun: str = "", length: int = 1) -> Reply:
        """A ValueError is this message's fault, and an OSError would be every message's."""
        try:
            reply = self._post(self.dialect, message, begun, length)
        except RefusedError as error:
            try:
                self._post(self.dialect, _TRIAL)
            except RefusedError:
                raise OSError(f"{error} It refuses a trial request too, so the texts are not the cause.") from None
            raise
        if not begun and self._is_cut(message, reply.read):
            raise ValueError(
                f"The server read only {reply.read:,} tokens of this text, and left out the rest. "
                "Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or split the text."
            )
        return reply

    def _is_cut(self, message: str, read: int) -> bool:
        """No word is less than a token, and a server that cuts reads no more of a longer message."""
        if read in (0, self.dialect.trial_read):  # it does not count
            return False
        if read < len(message.split()):
            return True
        characters, tokens = self._longest
        if len(message) <= _ALWAYS_READ or 0.75 * len(message) * tokens / characters <= read <= tokens:
            return False
        try:
            if self._post(self.dialect, message + _PADDING).read == read:
                return True
        except RefusedError:  # so it does not cut
            return False
        self._longest = max(self._longest, (len(message), read))
        return False

    def _post(self, dialect: Dialect, message: str, begun: str = "", length: int = 1) -> Reply:
        import openai

        body: dict[str, Any] = {"messages": [{"role": "user", "content": message}], dialect.length_name: length}
        body |= {"model": self._model} if self._model else {}
        body |= {"logprobs": True, "top_logprobs": dialect.top_tokens} if dialect.top_tokens else {"temperature": 0}
        if begun:
            body["messages"].append({"role": "assistant", "content": begun})
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        server, gave_up = f"The server at {self._url}", f"gave no answer in {self._tries} tries"
        try:
            given = self._client.post(
                "/chat/completions", cast_to=object, body=body, options={"headers": self._headers}
            )
            return _reply(given)
        except openai.APIStatusError as error:
            fault = f"status {error.status_code}, {' '.join(error.response.text.split()):.300}"
            if error.status_code in (408, 429) or error.status_code >= 500:
                raise ConnectionError(f"{server} {gave_up}: {fault}") from None
            no_scores = error.status_code == 403 and "logprobs" in fault  # as OpenAI says for some of its models
            kind = RefusedError if error.status_code in _REFUSALS or no_scores else OSError
            raise kind(f"{server} refused the request: {fault}") from None
        except openai.APIError as error:
            cause = error.__cause__ or error
            raise ConnectionError(f"{server} {gave_up}: {type(cause).__name__}, {cause!s:.200}") from None
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
            raise OSError(f"{server} did not reply as an OpenAI-compatible server does. Check the address.") from None


def is_loopback(host: str) -> bool:
    """Whether the name leads to this machine."""
    try:
        addresses = [ipaddress.ip_address(found[4][0]) for found in socket.getaddrinfo(host, None)]
    except (OSError, ValueError):
        return host.rstrip(".").rpartition(".")[2] == "localhost" or host == "::1"
    plain = (getattr(address, "ipv4_mapped", None) or address for address in addresses)
    return any(address.is_loopback or address.is_unspecified for address in plain)


def _reply(given: Any) -> Reply:
    choice: Mapping[str, Any] = given["choices"][0]
    first = ((choice.get("logprobs") or {}).get("content") or [{}])[0]
    tops = [top for top in first.get("top_logprobs") or () if top.get("logprob") is not None]
    return Reply(
        str((choice.get("message") or {}).get("content") or ""),
        [(top.get("token"), math.exp(top["logprob"])) for top in tops],
        int((given.get("usage") or {}).get("prompt_tokens") or 0),
    )
