"""Sizes as people read them."""

MEGABYTE = 1 << 20


def size_text(size: float) -> str:
    return f"{size / MEGABYTE:,.1f} MB" if size >= MEGABYTE else f"{size / 1024:.1f} KB"
