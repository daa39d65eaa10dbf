"""Ids, and names that are matched to known keys."""

import re
from collections.abc import Iterable

from trials.files import limits
from trials.files.cells import check_no_error, check_not_rounded, fold, unguard
from trials.files.problems import BadCell, listing, quote

# Most ids, for which none of the checks below can matter.
_ORDINARY = re.compile(rf"\w[\w./@-]{{0,{limits.MAX_NAME_LENGTH - 1}}}", re.ASCII).fullmatch
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]").search


def read_id(cell: str) -> str | None:
    """A subject, allocation or key exactly as typed, so that 007 stays 007. None if empty."""
    if not cell or _ORDINARY(cell):
        return cell or None
    check_no_error(cell)
    check_not_rounded(cell)
    text = unguard(cell)
    if len(text) > limits.MAX_NAME_LENGTH:
        raise BadCell(f"{quote(text)} is over {limits.MAX_NAME_LENGTH} characters. Shorten it.")
    if _CONTROL(text):
        raise BadCell(
            f"{quote(text)} contains a line break or another control character. "
            "Remove it, or look for a quote that was left open."
        )
    return text or None


class Names:
    """Turns a name into the key that it means, whatever its letter case and spacing.

    With `accept_new`, an unknown name becomes a key, spelled as it was first seen.
    """

    def __init__(self, noun: str, keys: Iterable[str], *, accept_new: bool = False) -> None:
        self.new: list[str] = []
        self.respelled: dict[str, str] = {}
        self.known: dict[str, list[str]] = {}
        for key in dict.fromkeys(keys):
            self.known.setdefault(fold(key), []).append(key)
        self._noun = noun
        self._accept_new = accept_new
        self._added: dict[str, list[str]] = {}

    def read(self, cell: str) -> str | None:
        if (name := read_id(cell)) is None:
            return None
        folded = fold(name)
        keys = self.known.get(folded) or self._added.get(folded) or self._add(name)
        if name in keys:
            return name
        if len(keys) > 1:
            raise BadCell(f"{quote(name)} could be any of {listing(keys)}. Spell it exactly.")
        if len(self.respelled) < limits.MAX_ARMS:
            self.respelled[name] = keys[0]
        return keys[0]

    def _add(self, name: str) -> list[str]:
        if not self._accept_new:
            known = listing([key for keys in self.known.values() for key in keys])
            raise BadCell(f"{quote(name)} is no {self._noun} of this trial. Use one of {known}.")
        bare = fold(name.rstrip("."))
        for alike in (bare, f"{bare}."):
            if keys := self.known.get(alike) or self._added.get(alike):
                raise BadCell(
                    f"{quote(name)} differs from {quote(keys[0])} only by a full stop. "
                    "Spell them alike, or give them clearly different names."
                )
        if len(self.known) + len(self.new) >= limits.MAX_ARMS:
            limits.too_large(
                f"The file names more than {limits.MAX_ARMS:,} {self._noun}s. "
                "Check that the right column was chosen."
            )
        self.new.append(name)
        return self._added.setdefault(fold(name), [name])
