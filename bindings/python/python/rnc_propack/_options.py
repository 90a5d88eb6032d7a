"""Turns arguments into what the compiled half takes."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


def frozen(data: ReadableBuffer) -> bytes:
    """Another thread could change any other buffer while the GIL is released."""
    return data if isinstance(data, bytes) else memoryview(data).tobytes()


def reading(**given: object) -> dict[str, object]:
    return (
        {"format": None, "signature": None}
        | dict.fromkeys(("by_name", "convert", "ignore_crc"), False)
        | given
    )


def building(
    *, repack: bool = False, nearest: bool = False, new_palette: bool = False, **settings: object
) -> dict[str, object]:
    keys = {name.replace("_", "-"): value for name, value in settings.items()}
    return {"settings": json.dumps(keys), "repack": repack, "nearest": nearest, "new_palette": new_palette}
