"""What symbol fonts draw, such as the boxes of a form."""

SYMBOLS = {
    "wingdings": dict(zip("opqr¨ýþxüûl§Ÿ", "☐☐☐☐☐☒☑☒✓✗•••", strict=True)),
    "wingdings 2": dict(zip("£*RQSTPO", "☐☐☑☒☒☒✓✗", strict=True)),
    "symbol": dict(zip("£³±´°mab·®»<>=+- ", "≤≥±×°µαβ•→≈<>=+- ", strict=True)),
}


def drawn(text: str, font: str | None) -> str:
    """Word stores a symbol under its code, or under that plus F000."""
    if not (symbols := SYMBOLS.get((font or "").lower())):
        return text
    codes = (chr(ord(character) % 0xF000) for character in text)
    return "".join(symbols.get(code, code if code.isspace() or code.isdigit() else "\ufffd") for code in codes)
