"""Has the original ProPack 2.14 and its 68000 routines unpack what rnc packs.

Usage: RNC_PROPACK=path/to/PPIBM.EXE python tests/original/check.py path/to/rnc [PAYLOAD...]
It needs DOSBox and unicorn. docs/targets.md has the method and the result.
"""

import itertools
import os
import random
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from product import LEVELS, SAMPLES, report, rnc
from unicorn import UC_ARCH_M68K, UC_MODE_BIG_ENDIAN, m68k_const
from unicorn.unicorn_py3.unicorn import Uc, UcError

KEYS = [0, 0x1234]
STYLES = list(itertools.product([1, 2], KEYS))
HEADER_LEN = 18
LEEWAY_AT = 16


@dataclass
class Case:
    name: str
    method: int
    key: int
    payload: bytes
    stream: bytes


def loads(target: str, stream: bytes, key: int) -> bool:
    return rnc(f"verify --target {target} --key {key}", stream).returncode == 0


def make_cases() -> list[Case]:
    payloads = {path.name: path.read_bytes() for path in [*SAMPLES, *map(Path, sys.argv[2:])]}
    everything = b"".join(path.read_bytes() for path in SAMPLES)
    noise = random.Random(1).randbytes(5000)
    payloads |= {
        "full chunks": bytes(4 * 32752),
        "many chunks": everything * 3,
        "noisy end": everything + noise,
    }
    cases = []
    for (name, payload), level, (method, key) in itertools.product(payloads.items(), LEVELS, STYLES):
        flags = f"--level {level} --method {method} --key {key}"
        packed = rnc(f"pack {flags}", payload)
        packed.check_returncode()
        cases.append(Case(f"{name} {flags}", method, key, payload, packed.stdout))
    return cases


def in_dosbox(jobs: list[tuple[str, bytes]]) -> list[bytes]:
    """Runs ProPack with each job's arguments on its file, and returns what the files have become."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(os.environ["RNC_PROPACK"], folder / "PP.EXE")
        for index, (_, data) in enumerate(jobs):
            (folder / f"{index}.BIN").write_bytes(data)
        lines = [f"PP {arguments} {index}.BIN > NUL\r\n" for index, (arguments, _) in enumerate(jobs)]
        (folder / "GO.BAT").write_bytes("".join(lines).encode())
        commands = ["config -set cpu cycles=max", "mount c .", "c:", "call GO.BAT", "exit"]
        subprocess.run(
            ["dosbox", *itertools.chain.from_iterable(["-c", command] for command in commands)],
            cwd=folder,
            env={**os.environ, "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"},
            capture_output=True,
            check=True,
            timeout=1800,
        )
        return [(folder / f"{index}.BIN").read_bytes() for index in range(len(jobs))]


def key_flag(key: int) -> str:
    return f"-k{key:#x}" if key else ""


def routines() -> dict[tuple[int, int], bytes]:
    """The code that ProPack puts in front of a packed 68000 program, for each method and key."""
    programs = in_dosbox([(f"p -fm -m{method} {key_flag(key)}", bytes(9000)) for method, key in STYLES])
    return {style: program[: program.rindex(b"RNC")] for style, program in zip(STYLES, programs, strict=True)}


def with_key_inside(case: Case, stream: bytes) -> bytes:
    """A packed program carries its key in 16 bits behind the two flags, which pushes the rest back by two bytes."""
    if not case.key:
        return stream
    header, packed = stream[:HEADER_LEN], stream[HEADER_LEN:]
    if case.method == 1:
        word = int.from_bytes(packed[:2], "little")
        packed = (word & 3 | case.key << 2 | word >> 2 << 18).to_bytes(4, "little") + packed[2:]
    else:
        packed = (packed[0] >> 6 << 22 | case.key << 6 | packed[0] & 63).to_bytes(3, "big") + packed[1:]
    return header[:8] + len(packed).to_bytes(4, "big") + header[12:] + packed


def on_68000(routine: bytes, stream: bytes, length: int) -> bytes | None:
    """What the routine leaves where it was loaded, when it jumps there. None if it crashes."""
    stack, start, memory = 0x8000, 0x10000, 1 << 24
    first_instruction = 4
    cpu = Uc(UC_ARCH_M68K, UC_MODE_BIG_ENDIAN, m68k_const.UC_CPU_M68K_M68000)
    cpu.mem_map(0, memory)
    cpu.mem_write(start, routine + stream)
    cpu.reg_write(m68k_const.UC_M68K_REG_SR, 0)
    cpu.reg_write(m68k_const.UC_M68K_REG_A7, stack)
    try:
        # The first instruction only saves the registers, and its address is where the run must stop.
        cpu.emu_start(start + first_instruction, until=start, timeout=20_000_000)
    except UcError:
        return None
    return bytes(cpu.mem_read(start, length))


def check_dos(cases: list[Case]) -> bool:
    cases = [case for case in cases if loads("8086", case.stream, case.key)]
    results = in_dosbox([(f"u {key_flag(case.key)}", case.stream) for case in cases])
    outcomes = [(case.name, result == case.payload) for case, result in zip(cases, results, strict=True)]
    return report("ProPack 2.14 unpacks", outcomes)


def check_68000(cases: list[Case]) -> bool:
    code = routines()
    unpacks, verdicts = [], []
    for case in cases:
        routine = code[case.method, case.key]
        # The routine moves itself behind the payload, which must therefore be longer than the whole file.
        if len(routine) + len(case.stream) >= len(case.payload) or not loads("68000", case.stream, case.key):
            continue
        result = on_68000(routine, with_key_inside(case, case.stream), len(case.payload))
        unpacks.append((case.name, result == case.payload))
        if case.stream[LEEWAY_AT] > 8:
            starved = case.stream[:LEEWAY_AT] + bytes(1) + case.stream[LEEWAY_AT + 1 :]
            works = on_68000(routine, with_key_inside(case, starved), len(case.payload)) == case.payload
            verdicts.append((case.name, works == loads("68000", starved, case.key)))
    in_place = report("The 68000 routines unpack in place", unpacks)
    return report("With the leeway set to 0, verify predicts what they do", verdicts) and in_place


if __name__ == "__main__":
    all_cases = make_cases()
    sys.exit(not all([check_dos(all_cases), check_68000(all_cases)]))
