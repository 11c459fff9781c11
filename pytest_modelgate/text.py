"""Words and numbers as every message and output shows them."""

import math
import re
import zlib
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import islice

from .redaction import without_credentials

#: Binary fractions make 0.90 - 0.89 a hair more than 0.01, so numbers this near, for their size, are equal.
TOLERANCE = 1e-11
#: Names up to this long are shown whole where there is room.
LONGEST_NAME = 250
# Control characters, line separators and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def one_line(text: str) -> str:
    """Make text safe for a terminal or a CI log: no escape sequence, line break or runner command."""
    if text.isprintable() and "::" not in text:
        return text.replace("##[", "## [")
    visible = _UNPRINTABLE.sub(lambda match: repr(match[0])[1:-1], text)
    return re.sub(r"^(\s*)::", r"\1: :", visible).replace("##[", "## [")


@lru_cache(4096)
def words(name: str) -> tuple[str, ...]:
    """Those of a name such as `y_pred`, `yPred` or `ypred`, in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^[yY])(?=hat|pred|true)", " ", name)
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def shorten(text: str, most: int = 60) -> str:
    if "@" in text[most - 1 :]:
        # Once its `@` is cut off, a password can no longer be recognised.
        text = without_credentials(text)
    return text if len(text) <= most else text[: most - 1] + "…"


def unless_prose(cell: str, stand_in: str = "a text") -> str:
    """A cell for a message, if it looks like an id or a number. Prose may be private."""
    has_words = re.search(r"\s", cell.strip()) and re.search(r"[^\W\d_]{2}", cell)
    # Some scripts have no spaces.
    return stand_in if has_words or len(cell) > (100 if cell.isascii() else 8) else shorten(cell)


def short_name(name: str, most: int = 60) -> str:
    """Shortened in the middle, where a checksum keeps it apart from names that differ only there."""
    if len(name) > most:
        # Half of a URL no longer shows which part of it is a secret.
        name = without_credentials(name)
    if len(name) <= most:
        return name
    middle = f"…{zlib.crc32(name.encode(errors='backslashreplace')) >> 8:06x}…"
    kept = most - len(middle)
    return name[: kept // 2] + middle + name[len(name) - (kept + 1) // 2 :]


def listing(items: Collection[object], most: int = 8, total: int | None = None, longest: int = 60) -> str:
    """`a, b and c`, or `a, b and 3 more`. Give `total` when `items` are only the first few."""
    shown = [short_name(str(item), longest) for item in islice(items, most)]
    hidden = (len(items) if total is None else total) - len(shown)
    if hidden:
        shown.append(f"{hidden:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]])) or "none"


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,.0f} {plural or noun + 's'}"


def suggestion(word: str, valid: Iterable[str]) -> str:
    """` (did you mean min?)`, or nothing when no spelling is near."""
    from difflib import get_close_matches

    spellings = {option.casefold(): option for option in valid}
    nearest = get_close_matches(word[:100].casefold(), spellings, n=1)
    return f" (did you mean {spellings[nearest[0]]}?)" if nearest else ""


def number(value: float, apart_from: Sequence[float] = (), digits: int = 3) -> str:
    """Round for display, but never onto, off or across one of the limits in `apart_from`."""
    if value == 0 or not math.isfinite(value):
        return f"{value + 0.0:g}"
    for limit in apart_from:
        if abs(value - limit) <= TOLERANCE * abs(limit):
            return limit_text(limit)
    for significant in range(digits, 18):
        places = max(0, significant - 1 - math.floor(math.log10(abs(value))))
        rounded = round(value, places)
        if all((rounded - limit) * (value - limit) > 0 for limit in apart_from):
            break
    if not 1e-5 <= abs(value) < 1e15:
        return f"{value:.{significant}g}"
    text = f"{value:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def signed(value: float, apart_from: Sequence[float] = (), digits: int = 3) -> str:
    return ("+" if value > 0 else "") + number(value, apart_from, digits)


def exact(value: float) -> str:
    """A number as a gate file writes it, with every digit."""
    return f"{value:.15g}"


def limit_text(limit: float) -> str:
    """A limit as it is shown beside values: with every digit, and with their separators."""
    return f"{limit:,.15g}"
