"""How large a file may be."""

from typing import NoReturn

from trials.files.problems import FileTooLarge, Problem

MEGABYTE = 1024 * 1024
MAX_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 1024 * MEGABYTE
MAX_ROWS = 5_000_000
MAX_LINE_BYTES = 256 * 1024
# A sheet is loaded as a full rectangle, at 32 bytes for each cell, even an empty one.
MAX_SHEET_CELLS = 10_000_000
MAX_ARMS = 10_000
MAX_NAME_LENGTH = 200
HEADER_WITHIN = 50  # rows that are not empty


def too_large(message: str) -> NoReturn:
    raise FileTooLarge(Problem(message))


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        too_large("The file is larger than 200 MB. Split it, or remove unused columns.")


def too_many_rows() -> NoReturn:
    too_large(f"The file has more than {MAX_ROWS:,} rows. Split it into smaller files.")
