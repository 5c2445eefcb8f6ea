"""Text to units to token rows."""
