"""A whole game in memory, for editors."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict

from . import _native
from ._native import RncError
from ._options import building, frozen, reading
from ._reports import Report, report_of

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, StrPath
    from typing_extensions import Unpack


class Settings(TypedDict, total=False):
    """The keywords of a build. They mean what they do for `rnc_propack.build`."""

    level: Literal["fast", "normal", "max", "propack"]
    favor_speed: bool
    target: str
    use_padding: bool
    keep_length: bool
    relocate: bool
    free: list[tuple[int, int]]
    expand: int
    fix_checksum: str
    repack: bool
    unpacked: bool


def _how(settings: Settings) -> dict[str, object]:
    for name in settings.keys() - Settings.__annotations__.keys():
        raise TypeError(f"a build has no keyword {name!r}")
    keys = {"checksum" if name == "fix_checksum" else name: value for name, value in settings.items()}
    return building(repack=bool(keys.pop("repack", False)), nearest=False, new_palette=False, **keys)


@dataclass(frozen=True)
class Space:
    """Whether an asset fits. `stream_bytes` is known once it is edited, and `room` if it has a limit."""

    fits: bool
    stream_bytes: int | None
    room: int | None
    missing_bytes: int | None


@dataclass(frozen=True)
class Asset:
    """A payload, a plain file or a part of a `Game`. `name` and `kind` are as a rule has them."""

    name: str
    kind: str
    is_part: bool
    _editor: _native.Editor = field(repr=False)

    def read(self) -> bytes:
        """Its bytes, with any edit."""
        return self._editor.read(self.name)

    def write(self, data: ReadableBuffer) -> None:
        """Gives it other bytes."""
        self._editor.write(self.name, frozen(data))

    def files(self) -> dict[str, bytes]:
        """All its files for editors, each by what follows its name, such as `.png` or `/0001.png`."""
        return self._editor.export(self.name)

    def export(self, suffix: str) -> bytes:
        """One of its files, such as `.png`, `.tmx`, `.csv`, `.po` or `.wav`."""
        files = self.files()
        if suffix not in files:
            raise RncError(f"{self.name} has no {suffix} file, but: {', '.join(files) or 'only its bytes'}")
        return files[suffix]

    def take(
        self, files: Mapping[str, ReadableBuffer], *, nearest: bool = False, new_palette: bool = False
    ) -> Report:
        """Takes back edited files, as `{".png": data}`. If one cannot be taken, nothing changes."""
        given = {suffix: frozen(data) for suffix, data in files.items()}
        how = building(nearest=nearest, new_palette=new_palette)
        return report_of(self._editor.take(self.name, given, how))

    def revert(self) -> None:
        """Gives it back as it was shipped, with all that its edits brought along."""
        self._editor.revert(self.name)

    def space(self, **settings: Unpack[Settings]) -> Space:
        """Tries a build, and tells how it fares in that."""
        return Space(**json.loads(self._editor.space(self.name, _how(settings))))

    def fits(self, **settings: Unpack[Settings]) -> bool:
        """Whether nothing about it stops a build."""
        return self.space(**settings).fits


class Game:
    """A folder, a ROM, a disk, a CD or an archive, from a path or from bytes. It writes only when told to."""

    def __init__(
        self,
        source: StrPath | ReadableBuffer,
        *,
        rules: str | None = None,
        mods: Iterable[StrPath | ReadableBuffer] = (),
        key: int = 0,
        flat: bool = False,
    ) -> None:
        origin = source if isinstance(source, (str, os.PathLike)) else frozen(source)
        self._editor = _native.Editor(origin, rules, reading(key=key, flat=flat))
        for mod in mods:
            self.add_mod(mod)

    @property
    def assets(self) -> list[Asset]:
        """Every payload, plain file and part."""
        return [Asset(**it, _editor=self._editor) for it in json.loads(self._editor.assets())]

    def __getitem__(self, name: str) -> Asset:
        """The asset with this name, or the only one whose name ends so. Letter case does not count."""
        return Asset(**json.loads(self._editor.asset(name)), _editor=self._editor)

    def add_rules(self, text: str) -> None:
        """Adds the text of an `rnc.toml`, such as the answer to a `Question`."""
        self._editor.add_rules(text)

    def add_mod(self, mod: StrPath | ReadableBuffer) -> None:
        """Adds the edits and the rules of a mod. It fails where those disagree with the game's edits."""
        self._editor.add_mod(Path(mod).read_bytes() if isinstance(mod, (str, os.PathLike)) else frozen(mod))

    def build(
        self,
        output: StrPath | None = None,
        *,
        patch: StrPath | None = None,
        force: bool = False,
        **settings: Unpack[Settings],
    ) -> Report:
        """Writes the game, a patch, or both. With neither, it only reports."""
        is_dry_run = output is None and patch is None
        to = {"output": output, "patch": patch, "mod": None, "dry_run": is_dry_run, "force": force}
        return report_of(self._editor.save(to, _how(settings)))

    def files(self, **settings: Unpack[Settings]) -> dict[str, bytes]:
        """The files of the built game, by their paths. One that came from bytes is named `game`."""
        return self._editor.files(_how(settings))

    def save_mod(self, path: StrPath, *, force: bool = False, **settings: Unpack[Settings]) -> None:
        """Writes the mod of its edits and rules."""
        to = {"output": None, "patch": None, "mod": path, "dry_run": False, "force": force}
        self._editor.save(to, _how(settings))

    def to_mod(self, **settings: Unpack[Settings]) -> bytes:
        """The same as bytes."""
        return self._editor.to_mod(_how(settings))
