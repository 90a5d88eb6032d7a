"""Counts the cycles that ProPack's compact routines take on a 68000, for shipped streams and for rnc's.

Usage: RNC_ROUTINES=FOLDER RNC_AMIGA=FOLDER python benches/load_time.py path/to/rnc
"""

import csv
import json
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import machine68k

LIST = Path(__file__).parents[2] / "shared/corpus/amiga.tsv"
STYLES = ["--level propack", "--level fast", "--level normal", "--level max", "--favor-speed"]
CYCLES_A_SECOND = 7e6


def rnc(arguments: str, data: bytes) -> bytes:
    command = [sys.argv[1], "-q", "-j1", *arguments.split(), "-"]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def cycles(stream: bytes, payload: bytes) -> int:
    end, stack, code, source, target = 0x1000, 0x7FFC, 0x8000, 0x10000, 0x100000
    machine = machine68k.Machine(machine68k.CPUType.M68000, 2048)
    memory, cpu = machine.mem, machine.cpu
    finished = machine.create_execute_end("finished")
    memory.w_block(code, (Path(os.environ["RNC_ROUTINES"]) / f"megadrive-{stream[3]}.bin").read_bytes())
    memory.w_block(source, stream)
    memory.w16(end, 0xA000 | machine.traps.alloc(lambda _opcode, _pc: finished))
    for at, value in [(0, stack), (4, code), (stack, end)]:
        memory.w32(at, value)
    cpu.pulse_reset()
    cpu.w_reg(machine68k.Register.A0, source)
    cpu.w_reg(machine68k.Register.A1, target)
    count: int = machine.execute(1 << 30).cycles
    assert memory.r_block(target, len(payload)) == payload
    machine.cleanup()
    return count


def measure(path: Path) -> list[tuple[int, int, float]]:
    """The bytes, the counted cycles and rnc's estimate of them, for each style."""
    shipped = path.read_bytes()
    payload = rnc("unpack", shipped)
    streams = [rnc(f"pack --method {shipped[3]} {style}", payload) for style in STYLES]
    seconds = [json.loads(rnc("info --json", stream))["load_seconds"] for stream in streams]
    return [
        (len(it), cycles(it, payload), CYCLES_A_SECOND * s) for it, s in zip(streams, seconds, strict=True)
    ]


def main() -> None:
    with LIST.open() as text:
        rows = [row for row in csv.DictReader(text, delimiter="\t") if row["kind"] == "plain"]
    rows = rows[:: int(os.environ.get("RNC_EVERY", "1"))]
    print("| Method | Flags | Bytes | Cycles | Worst estimate |\n|---|---|--:|--:|--:|")
    for method in "12":
        paths = [Path(os.environ["RNC_AMIGA"]) / row["file"] for row in rows if row["method"] == method]
        with ProcessPoolExecutor() as pool:
            by_style = list(zip(*pool.map(measure, paths), strict=True))
        totals = [(sum(it[0] for it in results), sum(it[1] for it in results)) for results in by_style]
        for style, results, total in zip(STYLES, by_style, totals, strict=True):
            size, time = (100 * (own / theirs - 1) for own, theirs in zip(total, totals[0], strict=True))
            worst = max((100 * (guess / count - 1) for _, count, guess in results), key=abs)
            print(f"| {method} | `{style}` | {size:+.1f}% | {time:+.1f}% | {worst:+.1f}% |", flush=True)


if __name__ == "__main__":
    main()
