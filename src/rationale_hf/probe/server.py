"""A language model behind an OpenAI-compatible server. A row's logits are its candidates' log-probabilities."""

import hashlib
import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from itertools import pairwise
from multiprocessing.pool import ThreadPool
from urllib.parse import urlsplit

import torch
from torch import Tensor

from rationale_hf.probe.chat import Chat, RefusedError
from rationale_hf.probe.scorer import Elsewhere, Scorer
from rationale_hf.tasks.prompts import NO_REPLY
from rationale_hf.text.messages import MessageLayout
from rationale_hf.text.rows import Row

_AT_ONCE = 4
_SHARED = 200  # characters at the start of two messages
_REPLY_TOKENS = 16
_PREAMBLE = re.compile(r"^(?:<think>.*</think> ?)?(?:\**(?:answer:|answer\**:|the answer is\b:?))?")
_AS_REPLIED = 0.99  # the score of an answer that was read from a reply's text
_WORTH_FOLLOWING = 0.01  # of the likeliest candidate's probability
_LEAST_SHARE = 0.01  # of all replies, that the candidates must have between them
_MOST_REQUESTS = 8  # for each candidate of a row
_NO_SCORES = (
    "The server gives no log-probabilities, so each answer is read from the text of the model's reply. "
    "The scores are not the model's own, and do not say how sure it is."
)
_CANNOT_GO_ON = (
    "The server cannot go on with an answer that has been begun, which candidates of several tokens need. "
    "Use short candidates, such as yes and no."
)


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

    @cached_property
    def _chat(self) -> Chat:
        server = self.model
        return Chat(server.url, server.model, server.api_key, server.timeout, server.retries)

    def digest(self) -> str:
        return hashlib.sha256(repr((self.model.url, self.model.model)).encode()).hexdigest()

    def score(self, rows: Sequence[Row]) -> Tensor:
        """Messages that begin alike go one at a time, in order, so that the server reads their start only once."""
        if not self._chat.dialect.top_tokens:
            self.remark = _NO_SCORES
            warnings.warn(self.remark, stacklevel=1)
        score = self._score if self._chat.dialect.top_tokens else self._score_by_text
        neighbours = pairwise(row.message or "" for row in rows)
        if len(rows) == 1 or any(two.startswith(one[: min(len(one) // 2, _SHARED)]) for one, two in neighbours):
            return torch.stack(list(map(score, rows)))
        # Unlike an executor's, this pool's threads do not keep a program alive after Ctrl-C.
        with ThreadPool(_AT_ONCE) as pool:
            return torch.stack(list(pool.imap(score, rows)))

    def _score_by_text(self, row: Row) -> Tensor:
        """The longest candidate that the reply begins with."""
        assert row.message is not None
        reply = _PREAMBLE.sub("", _plain(self._chat.reply(row.message, length=_REPLY_TOKENS).text))
        names = [_plain(name) for name in row.answers]
        if not (said := [name for name in names if re.match(rf"[\s*_`\"'“]*{re.escape(name)}(?![^\W_]|-\w)", reply)]):
            return torch.full((len(names),), NO_REPLY)
        rest = (1 - _AS_REPLIED) / (len(names) - 1)
        return torch.tensor([_AS_REPLIED if name == max(said, key=len) else rest for name in names]).log()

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
                raise OSError(_CANNOT_GO_ON)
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
        try:
            reply = self._chat.reply(message, begun)
        except RefusedError as error:
            if not begun:
                raise
            raise OSError(f"{_CANNOT_GO_ON} {error}") from None
        if not reply.options or not all(isinstance(token, str) for token, _ in reply.options):
            raise ValueError("The server's reply for this text lacks its tokens or their probabilities.")
        return reply.options, reply.read


def _plain(answer: str) -> str:
    return " ".join(answer.casefold().split())


def _leads_on(begun: str, shares: dict[str, float]) -> bool:
    """The start of a word is followed only towards a candidate that has not been seen whole."""
    said = _plain(begun)
    longer = ((name, share) for name, share in shares.items() if name != said and name.startswith(said))
    return any(not share or name[len(said)] == " " for name, share in longer)
