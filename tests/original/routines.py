"""Runs ProPack's routines for six processors, and compares what they do with `rnc verify --target`.

Usage: RNC_ROUTINES=FOLDER python tests/original/routines.py path/to/rnc [PAYLOAD...]
docs/targets.md has the method and the result.
"""

import itertools
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import by_hand
from machines import MACHINES, routine
from product import LEVELS, SAMPLES, report, rnc

TEXT = SAMPLES[2].read_bytes()[:3000]
NOISE = random.Random(1).randbytes(70_000)
KEY = 0x1234


@dataclass
class Trial:
    stream: bytes
    payload: bytes
    method: int = 1
    key: int = 0
    reading: str = ""

    def is_passed(self, target: str) -> bool:
        return rnc(f"verify --target {target} --key {self.key} {self.reading}", self.stream).returncode == 0

    def works(self, target: str) -> bool:
        code = routine(target, self.method, self.key)
        return MACHINES[target](code, self.stream, len(self.payload), self.key) == self.payload


def packed(payload: bytes, method: int = 1, flags: str = "", key: int = 0, reading: str = "") -> Trial:
    result = rnc(f"pack --method {method} --key {key} {flags} {reading}", payload)
    result.check_returncode()
    return Trial(result.stdout, payload, method, key, reading)


def of_length(size: int) -> Trial:
    """A stream of exactly `size` bytes that is longer than its payload, and needs its last byte."""

    def groups(start: int, count: int) -> list[by_hand.Group]:
        return [(NOISE[at : at + 6], 2, 4000) for at in range(start, start + 6 * count, 6)]

    count = (size - 4250) * 4 // 73
    chunks = [[(NOISE[:4000], 2, 1), *groups(0, count), (b"", 0, 0)], groups(count, count)]
    trials = (by_hand.method1([chunks[0], [*chunks[1], (NOISE[:tail], 0, 0)]]) for tail in range(150, 300))
    return next(Trial(*trial) for trial in trials if len(trial[0]) == size)


def barely_shrinking(length: int) -> Trial:
    trial = packed(b"a" * length)
    return replace(trial, stream=by_hand.seal(1, trial.payload, trial.stream[18:].ljust(993, b"\0"), 1, 0))


def worst_aligned(leeway: int) -> Trial:
    """With an odd packed length and an odd end, the 68000 routine adds 2 to the leeway."""
    trials = (packed(TEXT[:length], 1, f"--leeway {leeway}") for length in range(2000 + leeway % 2, 3000, 2))
    return next(trial for trial in trials if len(trial.stream) % 2)


def rules() -> Iterator[tuple[str, Trial, Trial, list[str]]]:
    """Each rule, a stream at its edge, one that breaks it, and the targets to try them on."""
    every, plain, second = list(MACHINES), packed(TEXT), packed(TEXT, 2)
    with_second = [target for target in every if target != "mips"]

    def chunked(size: int) -> Trial:
        return Trial(*by_hand.method1([[(b"ab", it - 2, 2), (b"", 0, 0)] for it in [15, size, 15]]))

    def made(classes: int = 16, first: tuple[list[by_hand.Group], ...] = ()) -> Trial:
        return Trial(*by_hand.method1([*first, [(b"ab", 900, 2), (b"", 90, 1), (b"c", 0, 0)]], classes))

    yield "format", plain, packed(TEXT, 1, "--format old"), every
    yield "signature (changed)", plain, packed(TEXT, reading="--signature ERZ"), every
    yield "signature (byte sum)", plain, packed(TEXT, reading="--format byte-sum"), every
    yield (
        "signature (little-endian)",
        plain,
        packed(TEXT, 1, "--chunk-size 999", 0, "--format little-endian"),
        every,
    )
    yield "signature (key inside)", plain, packed(TEXT, 1, "--format key-inside", KEY), every
    for name in ["no-signature", "no-header", "bare"]:
        yield f"signature ({name})", second, packed(TEXT, 2, reading=f"--format {name}"), with_second
    yield "method", plain, second, every
    yield "key", plain, packed(TEXT, key=KEY), every
    yield "classes", made(16), made(17), every
    yield "group-count", made(), made(first=([],)), every
    edge, breach = (packed(b"a" * 40 * chunks, 1, "--chunk-size 40") for chunks in [255, 257])
    yield "chunk-count", edge, breach, every
    yield "chunk-count (method 2)", second, packed(TEXT, 2, "--chunk-count 0"), with_second
    yield "chunk-size", chunked(32_752), chunked(32_753), every
    edge, breach = (Trial(*by_hand.method2_run(length), 2) for length in [255, 263])
    yield "match-length", edge, breach, with_second
    growing = bytes(9000) + NOISE[:4000]
    yield "leeway (too small)", packed(growing, 2), packed(growing, 2, "--leeway 0"), with_second
    yield "leeway (too large)", worst_aligned(253), worst_aligned(254), every
    yield "does-not-shrink (barely)", barely_shrinking(1022), barely_shrinking(1012), every
    yield "does-not-shrink (empty)", packed(b"a"), packed(b""), every
    for target, size in [("gameboy", 16 << 10), ("snes-lorom", 32 << 10), ("snes", 64 << 10)]:
        # An indexed read passes the end of a HiROM bank, so only a later read goes wrong there.
        yield "bank (stream)", of_length(size), of_length(size + (600 if target == "snes" else 1)), [target]
    limits = [("bank", "snes", 64), ("bank", "snes-lorom", 64), ("memory", "gameboy", 24)]
    for rule, target, kib in [*limits, ("memory", "megadrive", 64)]:
        yield (
            f"{rule} (payload)",
            packed(b"a" * (kib << 10), 2),
            packed(b"a" * (kib << 10) + b"a", 2),
            [target],
        )
    # On these two, the routine itself takes some of the memory.
    for target, fitting, too_large in [("lynx", 62_000, 65_537), ("8086", 640 << 10, (1 << 20) + 1)]:
        yield "memory (payload)", packed(b"a" * fitting, 2), packed(b"a" * too_large, 2), [target]


def check_rules() -> bool:
    outcomes = []
    for rule, edge, breach, targets in rules():
        results = {target: (edge.works(target), breach.works(target)) for target in targets}
        failing = [target for target in targets if results[target] == (True, False)]
        print(f"{rule}: the edge works and the breach fails on {', '.join(failing) or 'none'}", flush=True)
        for target, worked in results.items():
            verdicts = edge.is_passed(target), breach.is_passed(target)
            outcomes.append((f"{rule} on {target}: ran {worked}, verify said {verdicts}", worked == verdicts))
    return report("verify says what the routine does", outcomes)


def check_output() -> bool:
    payloads = {path.name: path.read_bytes() for path in [*SAMPLES, *map(Path, sys.argv[2:])]}
    styles = [*(f"--level {level}" for level in LEVELS), "--favor-speed"]
    cases = itertools.product(payloads.items(), styles, [1, 2], [0, KEY])
    trials = {
        f"{name} {it} -m {m} --key {key}": packed(data, m, it, key) for (name, data), it, m, key in cases
    }
    passed = []
    for target in MACHINES:
        outcomes = [(name, trial.works(target)) for name, trial in trials.items() if trial.is_passed(target)]
        passed.append(report(f"{target} unpacks what verify passes", outcomes))
    return all(passed)


if __name__ == "__main__":
    sys.exit(not all([check_rules(), check_output()]))
