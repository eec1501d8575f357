"""The ways in which people and programs spell numbers, durations and dates."""

import polars as pl

DATE = r"^\d{1,4}(-\d\d?-|/\d\d?/|\.\d\d?\.)\d{1,4}($|[ T,])"
_SPACES = r"[ '’\u00a0\u202f\u2009]"


def number(cells: pl.Series, decimal: str) -> pl.Series:
    """The cells as numbers with this decimal mark and any thousands marks; else null."""
    mark, other = (r"\.", ",") if decimal == "." else (",", r"\.")
    group = f"(?:{other}|{_SPACES})"
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})"
    fits = cells.str.contains(rf"^[+-]?{whole}(?:{mark}[0-9]*)?(?:[eE][+-]?[0-9]+)?$")
    digits = cells.str.replace_all(group, "").str.replace(",", ".", literal=True)
    return digits.cast(pl.Float64, strict=False).set(~fits.fill_null(False), None)


def duration(cells: pl.Series, *, short: bool = False) -> pl.Series:
    """Seconds in `[D-]H:MM:SS`; else null. If `short`, `MM:SS` passes too."""
    hours = r"(?:(?:(?<d>[0-9]+)[-+])?(?<h>[0-9]+):)" + ("?" if short else "")
    pattern = rf"^{hours}(?<m>[0-5]?[0-9]):(?<s>[0-5][0-9](?:\.[0-9]+)?)$"
    parts = cells.str.extract_groups(pattern).struct.unnest().cast(pl.Float64)
    return (
        parts["d"].fill_null(0) * 86400
        + parts["h"].fill_null(0) * 3600
        + (parts["m"] * 60 + parts["s"])
    )


def instant(cells: pl.Series) -> pl.Series:
    """Seconds since 1970 in an ISO 8601 date and time (UTC, unless it says otherwise)."""
    cells = cells.str.replace(" ", "T", literal=True).str.replace_all("/", "-", literal=True)
    seconds = pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    for form in ("%FT%T%.f", "%FT%T%.f%#z", "%FT%R", "%F"):
        if seconds.null_count() > cells.null_count():
            times = cells.str.to_datetime(form, strict=False, time_unit="us", cache=False)
            seconds = seconds.fill_null(times.dt.epoch("us") / 1e6)
    return seconds.set(~cells.str.contains(r"^\d{4}-").fill_null(False), None)
