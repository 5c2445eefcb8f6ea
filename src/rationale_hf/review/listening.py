"""Where the review app listens, and who may reach it."""

import secrets
from dataclasses import dataclass

LOOPBACK = ("127.0.0.1", "localhost")


@dataclass(frozen=True)
class Address:
    host: str = LOOPBACK[0]
    port: int | None = None  # None takes the first free one from 7860
    password: str | None = None

    def __post_init__(self) -> None:
        if self.host not in LOOPBACK and not self.password:
            raise ValueError(
                f"Others could read the reports at {self.host!r}. Give --password, or set RATIONALE_HF_PASSWORD."
            )
        if self.port is not None and self.port > 65535:
            raise ValueError(f"A port is a number up to 65535; got {self.port}.")

    def admits(self, name: str, password: str) -> bool:
        """Any name will do, since it only says whose decisions these are."""
        return secrets.compare_digest(password.encode(), (self.password or "").encode())
