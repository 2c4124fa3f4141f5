"""Numbers rounded to what is known, and the small parts of sentences."""


def printable(text: str) -> str:
    """One line without control characters, which could move a cursor or end a table's row."""
    return "".join(c if c.isprintable() else "?" for c in " ".join(text.split()))
