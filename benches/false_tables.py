"""Counts the tables that `rnc scan` finds where there are none: behind noise, and behind the data of real games.

Usage: RNC_AMIGA=FOLDER python benches/false_tables.py path/to/rnc [IMAGES]
"""

import os
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

SKY = Path(__file__).parents[2] / "shared/corpus/steel-sky"
SEARCHED = 1 << 18


def rnc(command: str, data: bytes) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([sys.argv[1], command, "-"], input=data, capture_output=True, check=False)


def main() -> None:
    images = int(sys.argv[2]) if len(sys.argv) > 2 else 100
    chance = random.Random(1)
    streams = [it for path in sorted(SKY.glob("*.rnc")) if len(it := path.read_bytes()) < 6000]
    games = sorted(Path(os.environ["RNC_AMIGA"]).rglob("*.rnc"))[::3]
    payloads = [it for path in games if b"RNC" not in (it := rnc("unpack", path.read_bytes()).stdout)]
    fillers: dict[str, Callable[[], bytes]] = {
        "noise": lambda: chance.randbytes(SEARCHED),
        "game data": lambda: b"".join(chance.sample(payloads, 25))[:SEARCHED],
    }
    for name, filler in fillers.items():
        found = 0
        for _ in range(images):
            image = bytearray(filler())
            for stream in chance.sample(streams, chance.choice([3, 5, 10, 30, 100])):
                image += stream + chance.randbytes(chance.randrange(5, 60))
                image += bytes(len(image) % 2)
            found += b"a table" in rnc("scan", bytes(image)).stderr
        print(f"{name}: a false table in {found} of {images} images", flush=True)


if __name__ == "__main__":
    main()
