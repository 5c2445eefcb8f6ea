"""The text of an HTML page, or of a part of one."""

import re
from typing import Any

_BLOCKS = "html|body|div|p|br|hr|table|tr|td|th|ul|ol|li|h[1-6]|pre"
_INLINE = "b|i|u|s|em|strong|span|font|a|sub|sup|del|ins|strike"
_FORM = "form|input|select|option|optgroup|textarea"
_OTHERS = f"{_FORM}|head|title|meta|style|script|thead|tbody|img|label|section|center|blockquote|dl|dt|dd|o:p"
_ATTRIBUTES = r"(?:\s++[\w:-]++\s*+=[^<>]*+|\s*+/?)>"
_BLOCK = re.compile(rf"</?(?:{_BLOCKS}){_ATTRIBUTES}", re.IGNORECASE)
# One pair of tags inside a sentence is as likely to have been typed, and changes no reading.
SIGN = re.compile(
    rf"{_BLOCK.pattern}|\A\s*<(?:{_INLINE}){_ATTRIBUTES}|<(?:s|del|strike)>|<(?:span|font)\s+\w+=|:\s*</(?:{_INLINE})>"
    rf"|</(?:{_INLINE})>(?=\s*:|[^<]*<(?:{_INLINE})\b)",
    re.IGNORECASE,
)
_PAGE = re.compile(r"<(?:!doctype|html|body)\b", re.IGNORECASE)
_NO_TAG = re.compile(rf"<(?!!--|/?(?:{_BLOCKS}|{_INLINE}|{_OTHERS})(?:\s[^<>]*+|/)?>)", re.IGNORECASE)
_UNSEEN = re.compile(r"line-through|display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def html_text(text: str) -> str:
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.html_engine import Inscriptis
    from inscriptis.model.config import ParserConfig
    from lxml import etree, html

    if not _PAGE.search(text):  # "<5 mm" and "<NAME>" are the report's own
        text = _NO_TAG.sub("&lt;", text)
        text = text if _BLOCK.search(text) else text.replace("\n", "<br>")
    try:
        parser = html.HTMLParser(encoding="utf-8", remove_comments=True)
        page = html.document_fromstring(text.encode(errors="replace"), parser)
        if fatal := parser.error_log.filter_from_fatals():
            raise ValueError(fatal[0].message)
        for element in reversed(list(page.iter("*"))[1:]):
            _as_seen(element)
        plain = Inscriptis(page, ParserConfig(css=CSS_PROFILES["strict"])).get_text()
    except (etree.LxmlError, OverflowError, RecursionError, ValueError) as error:
        raise ValueError(f"The HTML cannot be read ({error!s:.100}). Export it again.") from None
    return "\n".join(line.strip() for line in plain.replace("\xa0", " ").strip().split("\n"))


def _as_seen(element: Any) -> None:
    """The library would read struck text, skip a form's answers, and set a table's cells side by side."""
    tag, style = element.tag, element.attrib.pop("style", "")
    if tag in ("s", "del", "strike") or "hidden" in element.attrib or _UNSEEN.search(style):
        element.drop_tree()
    elif tag == "input" and element.type != "hidden":
        box = "☒" if "checked" in element.attrib else "☐"
        element.tag, element.text = "span", f" {box if element.checkable else element.get('value', '')} "
    elif tag == "select":
        chosen = ", ".join(option.text_content().strip() for option in element.xpath(".//option[@selected]"))
        element.clear(keep_tail=True)
        element.tag, element.text = "span", f" {chosen or '___'} "
    elif tag == "sup" and (element.text or "").isdecimal():
        element.text = f"^{element.text}"
    elif tag == "br":
        element.tail = f" {element.tail or ''}"
    elif tag == "tr" and len(element) > 1 and all(len(cell.xpath(".//p|.//div|.//br|.//li")) < 2 for cell in element):
        cells = [" ".join(cell.text_content().split()) for cell in element]
        element.clear(keep_tail=True)
        element.tag, element.text = "div", f"| {' | '.join(cells)} |"
    elif tag in ("table", "tr"):
        for part in (element, *element.iterchildren("td", "th")):
            part.tag = "div"
    if re.search(r"white-space\s*:\s*pre", style):
        element.set("style", "white-space: pre")
