"""A language model behind an OpenAI-compatible server. A row's logits are its candidates' log-probabilities."""

import hashlib
import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass, field
from typing import Any
from urllib.parse import urlsplit

import torch
from huggingface_hub import InferenceClient
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled
from torch import Tensor

from rationale_hf.probe.scorer import Elsewhere, Scorer
from rationale_hf.tasks.prompts import NO_REPLY
from rationale_hf.text.messages import MessageLayout
from rationale_hf.text.rows import Row

_TOP_TOKENS = 20  # the most that many servers allow
_AT_ONCE = 4
_PASSING = (408, 429, 500, 502, 503, 504)
_FIRST_WAIT = 0.5  # seconds
_WORTH_FOLLOWING = 0.01  # of the likeliest candidate's probability
_LEAST_SHARE = 0.01  # of all replies, that the candidates must have between them
_MOST_REQUESTS = 8  # for each candidate of a row


@dataclass(frozen=True)
class Server(Elsewhere):
    """Where texts are sent. `model` is the server's own name for one of its models, and `timeout` is in seconds."""

    url: str
    model: str | None = None
    _: KW_ONLY
    api_key: str | None = field(default=None, repr=False)
    timeout: float = 120.0
    retries: int = 3

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if not self.url.startswith(("http://", "https://")) or not parts.hostname:
            raise ValueError(f"A server's address must be like http://127.0.0.1:8080/v1; got {self.url!r:.80}.")
        if parts.password:
            raise ValueError("A password in the address would be shown in messages. Give the server's key instead.")
        if self.api_key and not (self.api_key.isascii() and self.api_key.strip().isprintable()):
            raise ValueError("The server's key has a character that cannot be sent. Copy it again.")
        if not (self.timeout > 0 and isinstance(self.retries, int) and self.retries >= 0):
            raise ValueError("`timeout` must be above 0, and `retries` a whole number from 0.")

    @property
    def name_or_path(self) -> str:
        return self.model or "a server's model"

    def scorer(self) -> Scorer:
        return ServerScorer(self)


class ServerScorer(Scorer):
    head = "prompt"

    def __init__(self, server: Server) -> None:
        self.model, self.layout = server, MessageLayout()

    def digest(self) -> str:
        return hashlib.sha256(repr((self.model.url, self.model.model)).encode()).hexdigest()

    def score(self, rows: Sequence[Row]) -> Tensor:
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return torch.stack(list(pool.map(self._score, rows)))  # an error cancels the requests not yet begun

    def _score(self, row: Row) -> Tensor:
        """Follow the likeliest tokens until they spell candidates, in any case.

        A candidate that is not reached gets the most that it could have. If that is as much as the best one has, or
        the model is all but sure to say something else, there is no answer.
        """
        assert row.message is not None
        names = [_plain(name) for name in row.answers]
        by_name, unseen = dict.fromkeys(names, 0.0), 0.0
        starts: list[tuple[float, tuple[str, ...]]] = [(1.0, ())]
        prompt_tokens = 0
        for _ in range(_MOST_REQUESTS * len(names)):
            starts = sorted(start for start in starts if not start[1] or _leads_on("".join(start[1]), by_name))
            if not starts or starts[-1][0] < _WORTH_FOLLOWING * max(by_name.values()):
                break
            share, pieces = starts.pop()
            options, read = self._next_tokens(row.message, "".join(pieces))
            prompt_tokens = prompt_tokens or read
            if pieces and not 0 < read - prompt_tokens <= len(pieces) + 1:
                raise OSError(
                    "The server cannot go on with an answer that has been begun, which candidates of several tokens "
                    "need. Use short candidates, such as yes and no."
                )
            unseen = max(unseen, share * min(chance for _, chance in options))
            for token, chance in options:
                said = _plain("".join((*pieces, token)))
                if not (token and said) or said == _plain("".join(pieces)):
                    continue
                if said in by_name:
                    by_name[said] += share * chance
                    shorter = (_plain("".join(pieces[:count])) for count in range(len(pieces), 0, -1))
                    if passed := next((name for name in shorter if name in by_name), None):  # "4" on the way to "4A"
                        by_name[passed] = max(by_name[passed] - share * chance, 1e-30)
                if any(name != said and name.startswith(said) for name in names):
                    starts.append((share * chance, (*pieces, token)))
        shares = list(by_name.values())
        begun = [max((s for s, p in starts if name.startswith(_plain("".join(p)))), default=0.0) for name in names]
        bounds = [share or max(unseen, start) for share, start in zip(shares, begun, strict=True)]
        open_ended = any(bound >= max(shares) for bound, share in zip(bounds, shares, strict=True) if not share)
        if open_ended or sum(shares) < _LEAST_SHARE:
            return torch.full((len(names),), NO_REPLY)
        return torch.tensor([math.log(max(bound, 1e-30)) for bound in bounds])

    def _next_tokens(self, message: str, begun: str) -> tuple[list[tuple[str, float]], int]:
        """The likeliest tokens with their probabilities, and how many tokens the server read."""
        messages = [{"role": "user", "content": message}] + [{"role": "assistant", "content": begun}] * bool(begun)
        going_on = {"continue_final_message": True, "add_generation_prompt": False} if begun else None
        reply = self._reply(messages, going_on)
        try:
            options = [(o.token, math.exp(o.logprob)) for o in reply.choices[0].logprobs.content[0].top_logprobs]
        except (AttributeError, IndexError, TypeError):
            options = []
        if not options:
            raise OSError(f"The server at {self.model.url} gave no log-probabilities, so its answers cannot be scored.")
        return options, getattr(reply.usage, "prompt_tokens", 0)

    def _reply(self, messages: list[Any], extra: dict[str, Any] | None) -> Any:
        server = self.model
        # With no key at all, the client would send the user's Hugging Face token.
        key = (server.api_key or "").strip() or "none"
        client = InferenceClient(base_url=server.url, api_key=key, timeout=server.timeout)
        for attempt in range(server.retries + 1):
            time.sleep(_FIRST_WAIT * 2 ** (attempt - 1) if attempt else 0)
            try:
                return client.chat_completion(
                    messages,
                    model=server.model,
                    max_tokens=1,
                    logprobs=True,
                    top_logprobs=_TOP_TOKENS,
                    extra_body=extra,
                )
            except OfflineModeIsEnabled:
                raise OSError("HF_HUB_OFFLINE also stops requests to your own server. Unset it for this run.") from None
            except HfHubHTTPError as error:
                status = error.response.status_code
                fault = f"status {status}, {error.server_message or error.response.text!s:.300}"
                if status not in _PASSING:
                    kind = ValueError if status in (400, 413) else OSError  # the fault of one text, or of them all
                    raise kind(f"The server at {server.url} refused the request: {fault}") from None
            except Exception as error:  # the client passes on whatever its HTTP library and JSON parser raise
                fault = f"{type(error).__name__}, {error!s:.200}"
        raise ConnectionError(f"The server at {server.url} gave no answer in {server.retries + 1} tries: {fault}")


def _plain(answer: str) -> str:
    return " ".join(answer.casefold().split())


def _leads_on(begun: str, shares: dict[str, float]) -> bool:
    """The start of a word is followed only towards a candidate that has not been seen whole."""
    said = _plain(begun)
    longer = ((name, share) for name, share in shares.items() if name != said and name.startswith(said))
    return any(not share or name[len(said)] == " " for name, share in longer)
