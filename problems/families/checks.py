"""Checks of options that several families share."""

from eda.limits import MAX_TABLE_CELLS, MAX_VARIABLES


def check_range(option: str, value: float, least: float, most: float = MAX_VARIABLES) -> None:
    """Refuse a value outside least..most."""
    if not least <= value <= most:
        raise ValueError(f"{option} must be from {least:,} to {most:,}, not {value:,}")


def check_storage(count: int, width: int) -> None:
    """Refuse more tables of `width` variables than are worth storing."""
    if count << width > MAX_TABLE_CELLS:
        raise ValueError(
            f"{count:,} tables over {width} variables exceed the limit of "
            f"{MAX_TABLE_CELLS:,} cells; lower n or k"
        )
