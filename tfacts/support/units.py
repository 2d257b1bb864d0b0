"""Counts and sizes as people read them."""

_UNITS = ("kB", "MB", "GB", "TB", "PB", "EB")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def human_bytes(count: int) -> str:
    """Three digits, in powers of 1,000: `512 B`, `1.50 kB`, `102 MB`."""
    if count < 1000:
        return f"{count} B"
    for power, unit in enumerate(_UNITS, 1):
        if 2 * count < 1999 * 1000**power:  # It does not round up to 1,000.
            return f"{count / 1000**power:#.3g}".rstrip(".") + f" {unit}"
    return "over 999 EB"
