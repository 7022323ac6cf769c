"""Formats a result's values as text, for the terminal and for notebooks."""

from datetime import date, datetime, time


def readable(value: object) -> str:
    """Short text for people: numbers are rounded, and times end at the minute."""
    if value is None:
        return ""
    if isinstance(value, float):
        return str(round(value, 4) if abs(value) >= 0.01 else float(f"{value:.3g}"))
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%d %H:%M")
    if isinstance(value, list):
        return ", ".join(f"[{readable(v)}]" if isinstance(v, list) else readable(v) for v in value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {readable(item)}" for key, item in value.items()) + "}"
    return exact_text(value)


def exact_text(value: object) -> str:
    """Text that loses nothing, for JSON and CSV. Dates and times are in ISO 8601."""
    return value.isoformat() if isinstance(value, date | time) else str(value)
