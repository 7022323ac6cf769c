"""A result's values as people read them, in a terminal or a notebook."""

from datetime import date, datetime, time


def readable(value: object) -> str:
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
    return spelled(value)


def spelled(value: object) -> str:
    return value.isoformat() if isinstance(value, date | time) else str(value)
