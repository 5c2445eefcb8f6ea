"""BIO, BIOES and IO tags."""

import re
from collections.abc import Container, Sequence

_PREFIXED = re.compile(r"([BIESLU])[-_](.+)")
_OUTSIDE = ("0", "o", "out", "outside")
_SYNONYMS = {"L": "E", "U": "S"}


class Scheme:
    def __init__(self, names: Sequence[str]) -> None:
        outside = "O" if "O" in names else next((name for name in names if name.lower() in _OUTSIDE), "O")
        self.tags = [("O", None) if name == outside else _parse(name) for name in names]
        self.types = sorted({kind for _, kind in self.tags if kind})

    def decode(self, tags: Sequence[int], breaks: Container[int] = ()) -> list[tuple[int, int, str]]:
        """(first word, last word + 1, type) per entity. A stray I or E tag starts one, as each of `breaks` does."""
        entities: list[tuple[int, int, str]] = []
        open_type = None
        for word, tag in enumerate(tags):
            prefix, kind = self.tags[tag]
            if kind and kind == open_type and prefix in "IE" and word not in breaks:
                entities[-1] = (entities[-1][0], word + 1, kind)
            elif kind:
                entities.append((word, word + 1, kind))
            open_type = kind if prefix in "BI" else None
        return entities

    def encode(self, kind: str | None, length: int = 1) -> list[int]:
        """The tags of an entity of `length` words, or of words outside any."""
        if kind not in (None, *self.types):
            raise ValueError(f"The model has no tag for the entity type {kind!r}. Its types: {', '.join(self.types)}.")
        wanted = ["O"] * length if kind is None else ["SBI"] if length == 1 else ["BI", *"I" * (length - 2), "EI"]
        options = [[self.tags.index((p, kind)) for p in choices if (p, kind) in self.tags] for choices in wanted]
        if not all(options):
            raise ValueError(f"The model's tags cannot spell {length} word(s) of type {kind or 'O'}.")
        return [choices[0] for choices in options]


def _parse(name: str) -> tuple[str, str | None]:
    match = _PREFIXED.fullmatch(name)
    return (_SYNONYMS.get(match[1], match[1]), match[2]) if match else ("I", name)
