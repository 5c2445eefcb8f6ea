"""Lists as they stand in a sheet's cell: as JSON, or as Python, pandas and NumPy print them."""

import ast
import json
import re
import warnings
from typing import Any

_ITEM = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+\.?\d*"""
_WITHOUT_COMMAS = re.compile(rf"\[\s*(?:{_ITEM})(?:\s+(?:{_ITEM}))+\s*\]")  # Python would join these strings
_LONGEST = 2**21


def parsed(cell: Any) -> Any:
    """The list or mapping that the cell spells, else the cell."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "(", "{")) or len(cell) > _LONGEST:
        return cell
    text = cell.strip()
    if _WITHOUT_COMMAS.fullmatch(text):
        text = f"[{', '.join(re.findall(_ITEM, text))}]"
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):  # about escapes in what is not Python after all
                value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(value, list | tuple | set | dict):
            return (
                value if isinstance(value, dict) else sorted(value, key=str) if isinstance(value, set) else list(value)
            )
    return cell
