"""Which variant of a measure a report gives: the mean gradient is not the peak one, nor free T4 the total."""

from rationale_hf.text.units import Span
from rationale_hf.values.candidates import Tie
from rationale_hf.values.wording import pattern, variants

_DESCRIBING = r"(?r)(?:\b(?!{link}|{stop}|{preposition})\p{L}+[ -]|{variants}[ -]){1,2}"


class Variants:
    def __init__(self, asked: str) -> None:
        """`asked` has the column's name and terms."""
        self._asked = asked

    def firmest(self, text: str, label: Span) -> Tie:
        """The tie that a number can have at most, given the words that describe its label."""
        lead = pattern(_DESCRIBING).match(text, max(label[0] - 40, 0), label[0])
        before = lead[0] if lead else ""
        said = before + text[slice(*label)]
        for group in variants():
            wanted, given = ({one for one in group if one.search(words)} for words in (self._asked, said))
            if wanted and given and wanted.isdisjoint(given):
                return Tie.NEAR
        if (other := pattern("{fraction}").search(before)) and other[0].casefold() not in self._asked.casefold():
            return Tie.NEAR
        derived = pattern("{derived}")
        differs = not derived.search(said) if derived.search(self._asked) else derived.search(before)
        return Tie.INFERRED if differs else Tie.LABELLED
