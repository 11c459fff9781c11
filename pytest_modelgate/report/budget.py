"""Keeping an output within a size."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Text = TypeVar("Text", bound=str)


class Budget:
    """Bytes to spend on pieces of text, each with a line break."""

    def __init__(self, size: int) -> None:
        self.left = size

    def take(self, pieces: Iterable[Text], most: int = sys.maxsize) -> list[Text]:
        """The first pieces that fit in what is left and in `most` bytes. Later ones are never made."""
        taken = []
        for piece in pieces:
            size = len(piece.encode(errors="backslashreplace")) + 1
            if size > min(self.left, most):
                break
            self.left -= size
            most -= size
            taken.append(piece)
        return taken
