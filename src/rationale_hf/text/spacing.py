"""Patterns that match whatever white space stands between words: a wrapped line, a tab or two spaces."""

import regex

# A space that is not in a set of characters and has no count of its own.
_SPACE = regex.compile(r"(?:\\.|\[(?:\\.|[^]])++])(*SKIP)(*FAIL)| (?P<optional>\?)?(?![{*+])")


def spaced(pattern: str, flags: int = 0) -> regex.Pattern:
    """The run is bounded, so that a text of blanks costs no more than another."""
    return regex.compile(
        _SPACE.sub(lambda space: rf"\s{{{0 if space['optional'] else 1},40}}", pattern), flags | regex.S
    )
