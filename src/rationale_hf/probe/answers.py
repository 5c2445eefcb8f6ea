"""From a language model's next-token logits to the log-probability of each candidate answer."""

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class Answers:
    """The model reads each of `paths` after the prompt. That gives the logits after every start of every answer."""

    tokens: tuple[Tokens, ...]
    paths: tuple[Tokens, ...]
    places: dict[Tokens, tuple[int, int]]  # for the start of an answer: a path, and how many of its tokens are read
    longer: dict[Tokens, list[int]]  # for an answer with which others begin: the tokens that go on to those

    def path_ids(self, rows: int, device: torch.device) -> Tensor:
        """Every path for the first row, then for the second, and so on. Padding comes last, where nothing reads it."""
        width = max(map(len, self.paths))
        padded = [[*path, *[0] * (width - len(path))] for path in self.paths]
        return torch.tensor(padded, dtype=torch.long, device=device).repeat(rows, 1)

    def log_probabilities(self, logits: Tensor) -> Tensor:
        """(rows, paths, tokens read, vocabulary) to (rows, answers), in operations that have a secant rule."""
        after = {start: logits[:, path, read].float() for start, (path, read) in self.places.items()}
        totals = {start: torch.logsumexp(scores, -1) for start, scores in after.items()}
        by_answer = []
        for answer in self.tokens:
            steps = [after[answer[:read]][:, token] - totals[answer[:read]] for read, token in enumerate(answer)]
            if answer in self.longer:  # "no" must not be credited with "no change"
                others = torch.ones(logits.shape[-1], dtype=torch.bool, device=logits.device)
                others[self.longer[answer]] = False
                steps.append(torch.logsumexp(after[answer][:, others], -1) - totals[answer])
            by_answer.append(torch.stack(steps).sum(0))
        return torch.stack(by_answer, 1)


@lru_cache(64)
def answers_for(tokens: tuple[Tokens, ...]) -> Answers:
    paths: list[Tokens] = []
    places: dict[Tokens, tuple[int, int]] = {}
    for path in sorted((answer[:-1] for answer in tokens), key=len, reverse=True):
        if path not in places:
            places = {path[:read]: (len(paths), read) for read in range(len(path) + 1)} | places
            paths.append(path)
    longer = {
        answer: [other[len(answer)] for other in tokens if other != answer and other[: len(answer)] == answer]
        for answer in tokens
        if answer in places
    }
    return Answers(tokens, tuple(paths), places, longer)
