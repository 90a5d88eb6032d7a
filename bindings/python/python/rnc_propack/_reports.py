"""What a job did, or why it was refused, as data."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Size:
    """How many bytes the stream of an edited asset takes, and the most that it may take where it is."""

    asset: str
    bytes: int
    room: int | None


@dataclass(frozen=True)
class Notice:
    """A remark or a warning, and the settings that would silence it."""

    place: str
    text: str
    is_warning: bool
    cures: list[str]


@dataclass(frozen=True)
class Report:
    """What a job did: the streams that it extracted, what it changed, and what could go wrong."""

    streams: int
    changes: list[str]
    warnings: list[str]
    sizes: list[Size] = field(default_factory=list, compare=False)
    notices: list[Notice] = field(default_factory=list, compare=False)


@dataclass(frozen=True)
class Question:
    """A number that may point at a stream. Give `confirm` or `reject` to `Game.add_rules`."""

    text: str
    for_it: list[str]
    against_it: list[str]
    is_likely: bool
    confirm: str
    reject: str


@dataclass(frozen=True)
class Refusal:
    """One cause of an `RncError`, and the settings that would get past it."""

    place: str
    text: str
    missing_bytes: int | None
    cures: list[str]
    questions: list[Question]


def _name(place: str) -> str:
    return place.removeprefix("files/")


def _cures(cures: list[str]) -> list[str]:
    """The engine spells them as `usePadding`, and a keyword is `use_padding`."""
    return ["".join(f"_{it.lower()}" if it.isupper() else it for it in cure) for cure in cures]


def report_of(text: str) -> Report:
    report = json.loads(text)
    changes, notices = report["changes"], report["notices"]
    sizes = [change["size"] for change in changes if change["size"]]
    return Report(
        report["streams"],
        [change["text"] for change in changes],
        [f"{it['place']}: {it['text']}" for it in notices if it["is_warning"]],
        [Size(_name(it["asset"]), it["bytes"], it["room"]) for it in sizes],
        [Notice(_name(it["place"]), it["text"], it["is_warning"], _cures(it["cures"])) for it in notices],
    )


def _question(asked: dict[str, Any]) -> Question:
    return Question(**{name: asked[name] for name in Question.__dataclass_fields__})


def refusals_of(text: str) -> tuple[Refusal, ...]:
    return tuple(
        Refusal(
            _name(it["place"]),
            it["text"],
            it["missing_bytes"],
            _cures(it["cures"]),
            [_question(asked) for asked in it.get("questions", [])],
        )
        for it in json.loads(text)
    )
