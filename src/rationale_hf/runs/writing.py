"""Write files so that a crash or a second run loses nothing."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def sole_writer(lock_file: Path, target: Path) -> Iterator[None]:
    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ValueError(f"Another run is writing {target}.") from None
    try:
        yield
    finally:
        lock.release()


def write_whole(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="replace", newline="")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives the file to write. The old one stays until that is complete."""
    partial = path.with_name(path.name + ".partial")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise OSError(cannot_write(path, error)) from None
    finally:
        partial.unlink(missing_ok=True)


def cannot_write(path: Path, error: OSError) -> str:
    hint = " If it is open in Excel, close it." if isinstance(error, PermissionError) else ""
    return f"Cannot write {path}: {error.strerror or error}.{hint}"


def lock_beside(path: Path) -> Path:
    return path.with_name(f".{path.name}.lock")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
