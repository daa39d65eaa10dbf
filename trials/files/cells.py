"""Text in cells: kept from acting as a formula when written, and restored when read."""

import re
import unicodedata

from trials.files.problems import BadCell, quote

NOT_CALCULATED = "#UNCALCULATED!"
MERGED = "#MERGED!"

_ERROR = re.compile(r"#(N/A|NV|GETTING_DATA|[A-ZÀ-Ü¡¿_/0]{3,}[!?])|Err:5\d\d|#{4,}")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[Ee]\+[1-9]\d")
_INVISIBLE = "\u200b\ufeff"
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_CAUSES = {
    NOT_CALCULATED: "the formula has no saved result. Open the workbook in a spreadsheet "
    "and save it again.",
    MERGED: "the cell is merged with the one above. Unmerge them and fill in each row.",
}


class Exact(str):
    """A workbook's number, spelled by repr(): its point is a decimal point in any language."""

    __slots__ = ()


def guard(text: str) -> str:
    """Text as it must be written to stay text in a spreadsheet and come back from `unguard`.

    A leading apostrophe disarms a formula. One at each end keeps outer spaces from being
    taken for stray ones. Both tests ignore outer apostrophes, which makes this reversible.
    """
    core = text.strip("'")
    if _is_padding(core[-1:]):
        return f"'{text}'"
    return f"'{text}" if _needs_apostrophe(core) else text


def unguard(cell: str) -> str:
    """A cell's text without stray spaces or the apostrophes that `guard` added."""
    text = trim(cell)
    if text.startswith("'"):
        core = text.strip("'")
        if text.endswith("'") and _is_padding(core[-1:]):
            return text[1:-1]
        if _needs_apostrophe(core):
            return text[1:]
    return text


def trim(cell: str) -> str:
    return cell.strip().strip(_INVISIBLE).strip()


def fold(text: str) -> str:
    """What is left of a name when letter case, spacing and ways of typing it are ignored."""
    plain = unicodedata.normalize("NFC", narrow(trim(text))).casefold()
    # A column of whole numbers with a gap in it comes out of pandas as 14.0.
    if plain.endswith(".0") and plain[:-2].isdigit():
        return plain[:-2]
    return " ".join(plain.split())


def narrow(text: str) -> str:
    """Full-width letters and digits as ordinary ones. NFKC would also turn 10² into 102."""
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def is_not_available(cell: str) -> bool:
    """Empty, or what R and people write for empty. "n.d." is not: it may mean none detected."""
    return fold(cell) in ("", "na", "n/a")


def check_no_error(cell: str) -> None:
    if _ERROR.fullmatch(text := cell.strip()):
        cause = f"{quote(text)} is a spreadsheet error. Fix the formula, or type the value."
        raise BadCell(_CAUSES.get(text, cause))


def check_not_rounded(cell: str) -> None:
    if _ROUNDED_ID.fullmatch(cell.strip()):
        raise BadCell(
            f"{quote(cell)} looks like a long id that a spreadsheet has rounded. "
            "Format the column as text and enter the ids again."
        )


def _is_padding(character: str) -> bool:
    return bool(character) and not trim(character)


def _needs_apostrophe(core: str) -> bool:
    return (
        core.startswith(("=", "+", "-", "@"))
        or _is_padding(core[:1])
        or bool(_ERROR.fullmatch(core) or _ROUNDED_ID.fullmatch(core))
    )
