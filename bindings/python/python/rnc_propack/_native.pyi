from collections.abc import Mapping

from _typeshed import StrPath

class RncError(ValueError): ...
class RncKeyError(RncError): ...
class DoesNotFitError(RncError): ...

def pack(
    data: bytes, style: tuple[int, int, str, bool], target: str | None, max_size: int | None
) -> tuple[bytes, list[str]]: ...
def unpack(data: bytes, key: int | None, offset: int) -> bytes: ...
def extent(head: bytes) -> int | None: ...
def parse_header(data: bytes) -> tuple[int, int, int, int, int, int, int]: ...
def info(data: bytes, key: int) -> str: ...
def scan(data: bytes, key: int, flat: bool) -> str: ...
def verify(data: bytes, target: str | None, key: int, flat: bool) -> int: ...
def extract(
    source: StrPath,
    output: StrPath,
    with_mod: StrPath | None,
    screenshots: list[StrPath],
    force: bool,
    how: Mapping[str, object],
) -> str: ...
def apply(
    mods: list[StrPath],
    prefer: list[StrPath],
    game: StrPath,
    to: Mapping[str, object],
    how: Mapping[str, object],
) -> str: ...
def status(folder: StrPath, source: StrPath | None, how: Mapping[str, object]) -> str: ...
def diff(old: StrPath, new: StrPath, how: Mapping[str, object]) -> str: ...
def grep(wanted: tuple[str, bool, bool, str | None], game: StrPath, how: Mapping[str, object]) -> str: ...
def build(
    folder: StrPath, source: StrPath | None, to: Mapping[str, object], how: Mapping[str, object]
) -> str: ...
def run_program(arguments: list[str]) -> int: ...

__all__ = [
    "DoesNotFitError",
    "RncError",
    "RncKeyError",
    "apply",
    "build",
    "diff",
    "extent",
    "extract",
    "grep",
    "info",
    "pack",
    "parse_header",
    "run_program",
    "scan",
    "status",
    "unpack",
    "verify",
]
