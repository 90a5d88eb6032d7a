"""Rob Northen Compression (RNC ProPack): unpack, pack, and rebuild the games that use it.

Data may be any bytes-like object. Every failure is an `RncError`, which is a `ValueError`.
"""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._game import Asset, Game, Settings, Space
from ._native import DoesNotFitError, RncError, RncKeyError
from ._options import building, frozen, reading
from ._reports import Notice, Question, Refusal, Report, Size, report_of

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, StrPath

__all__ = [
    "Asset",
    "DoesNotFitError",
    "Game",
    "Level",
    "Notice",
    "Question",
    "Refusal",
    "Report",
    "RncError",
    "RncHeader",
    "RncKeyError",
    "RncWarning",
    "Settings",
    "Size",
    "Space",
    "apply",
    "build",
    "diff",
    "extract",
    "grep",
    "info",
    "pack",
    "parse_header",
    "scan",
    "status",
    "unpack",
    "verify",
]

Level = Literal["fast", "normal", "max", "propack"]

_LONGEST_HEADER = 32

# Only a failure of a job on a game has any.
RncError.refusals = ()


class RncWarning(UserWarning):
    """A stream is valid, but some games could not load it."""


@dataclass(frozen=True)
class RncHeader:
    """What a stream says about itself. `packed_size` does not count the header."""

    method: int
    unpacked_size: int
    packed_size: int
    unpacked_crc: int
    packed_crc: int
    leeway: int
    chunk_count: int


def pack(
    data: ReadableBuffer,
    method: int = 1,
    key: int = 0,
    level: Level = "normal",
    *,
    favor_speed: bool = False,
    target: str | None = None,
    max_size: int | None = None,
) -> bytes:
    """Packs `data`. With `max_size`, the level is raised until it fits. With `target`, that decoder must load it."""
    stream, notes = _native.pack(frozen(data), (method, key, level, favor_speed), target, max_size)
    for note in notes:
        warnings.warn(note, RncWarning, stacklevel=2)
    return stream


def unpack(data: ReadableBuffer, key: int | None = 0, offset: int = 0) -> bytes:
    """Unpacks the stream at `offset`. A `key` of 0 is none, and with `None` the key is recovered."""
    if offset < 0:
        raise RncError("the offset is negative")
    if isinstance(data, bytes):
        return _native.unpack(data, key, offset)
    # Only the stream is copied, as `data` may be a whole disk.
    view = memoryview(data)
    rest = (view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes()))[offset:]
    return _native.unpack(rest[: _native.extent(rest[:_LONGEST_HEADER].tobytes())].tobytes(), key, 0)


def parse_header(data: ReadableBuffer) -> RncHeader:
    """Reads the header of the stream at the front of `data`, all of which must be there."""
    return RncHeader(*_native.parse_header(frozen(data)))


def info(data: ReadableBuffer, key: int = 0) -> dict[str, Any]:
    """The fields of `rnc info --json` for one stream."""
    facts: dict[str, Any] = json.loads(_native.info(frozen(data), key))
    return facts


def scan(data: ReadableBuffer, key: int = 0, *, flat: bool = False) -> list[dict[str, Any]]:
    """The fields of `rnc scan --json` for each candidate in a ROM, a disk or a CD."""
    return _objects(_native.scan(frozen(data), key, flat))


def verify(data: ReadableBuffer, target: str | None = None, key: int = 0, *, flat: bool = False) -> int:
    """Returns how many streams `data` has. It fails if there is none, or one is damaged or would not load."""
    return _native.verify(frozen(data), target, key, flat)


def _objects(text: str) -> list[dict[str, Any]]:
    objects: list[dict[str, Any]] = json.loads(text)
    return objects


def extract(
    source: StrPath,
    output: StrPath,
    *,
    key: int = 0,
    by_name: bool = False,
    convert: bool = False,
    screenshots: Iterable[StrPath] = (),
    mod: StrPath | None = None,
    flat: bool = False,
    format: str | None = None,
    signature: str | None = None,
    ignore_crc: bool = False,
    force: bool = False,
) -> Report:
    """Does what `rnc extract` does with the flags of these names."""
    how = reading(
        key=key,
        by_name=by_name,
        convert=convert,
        flat=flat,
        format=format,
        signature=signature,
        ignore_crc=ignore_crc,
    )
    return report_of(_native.extract(source, output, mod, list(screenshots), force, how))


def build(
    folder: StrPath,
    output: StrPath | None = None,
    *,
    source: StrPath | None = None,
    patch: StrPath | None = None,
    mod: StrPath | None = None,
    level: Level | None = None,
    favor_speed: bool = False,
    target: str | None = None,
    use_padding: bool = False,
    keep_length: bool = False,
    relocate: bool = False,
    free: Iterable[tuple[int, int]] = (),
    expand: int | None = None,
    fix_checksum: str | None = None,
    repack: bool = False,
    unpacked: bool = False,
    new_files: bool = False,
    nearest: bool = False,
    new_palette: bool = False,
    dry_run: bool = False,
    force: bool = False,
) -> Report:
    """Does what `rnc build` does with the flags of these names."""
    how = building(
        level=level,
        favor_speed=favor_speed,
        target=target,
        use_padding=use_padding,
        keep_length=keep_length,
        relocate=relocate,
        free=list(free),
        expand=expand,
        checksum=fix_checksum,
        repack=repack,
        unpacked=unpacked,
        new_files=new_files,
        nearest=nearest,
        new_palette=new_palette,
    )
    to = {"output": output, "patch": patch, "mod": mod, "dry_run": dry_run, "force": force}
    return report_of(_native.build(folder, source, to, how))


def apply(
    mods: StrPath | Iterable[StrPath],
    game: StrPath,
    output: StrPath,
    *,
    prefer: StrPath | Iterable[StrPath] = (),
    use_padding: bool = False,
    relocate: bool = False,
    force: bool = False,
) -> Report:
    """Does what `rnc apply` does, with one mod or patch or with several."""
    given, winners = ([it] if isinstance(it, (str, os.PathLike)) else list(it) for it in (mods, prefer))
    to = {"output": output, "patch": None, "mod": None, "dry_run": False, "force": force}
    return report_of(
        _native.apply(given, winners, game, to, building(use_padding=use_padding, relocate=relocate))
    )


def status(
    folder: StrPath, *, source: StrPath | None = None, use_padding: bool = False, relocate: bool = False
) -> list[dict[str, Any]]:
    """The fields of `rnc status --json` for each edited, new and missing asset."""
    return _objects(_native.status(folder, source, building(use_padding=use_padding, relocate=relocate)))


def diff(old: StrPath, new: StrPath, *, key: int = 0, flat: bool = False) -> list[dict[str, Any]]:
    """The fields of `rnc diff --json` for each asset that differs."""
    return _objects(_native.diff(old, new, reading(key=key, flat=flat)))


def grep(
    wanted: str | bytes,
    game: StrPath,
    *,
    ignore_case: bool = False,
    code_page: str | None = None,
    key: int = 0,
    flat: bool = False,
) -> list[dict[str, Any]]:
    """The fields of `rnc grep --json` for each hit of a text, or of bytes."""
    text, is_hex = (wanted, False) if isinstance(wanted, str) else (wanted.hex(), True)
    return _objects(_native.grep((text, is_hex, ignore_case, code_page), game, reading(key=key, flat=flat)))
