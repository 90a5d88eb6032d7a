"""Unpacks the streams of a folder with this module and with PyPI's `propack`, and prints the ratio."""

import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import propack  # type: ignore[import-untyped]
import rnc_propack

EVERY = 10


def main() -> None:
    streams = [path.read_bytes() for path in sorted(Path(sys.argv[1]).glob("*.rnc"))[::EVERY]]
    megabytes = sum(len(rnc_propack.unpack(stream)) for stream in streams) / 1e6

    def speed(unpack: Callable[[bytes], bytes], runs: int) -> float:
        return megabytes / min(timeit.repeat(lambda: [unpack(it) for it in streams], number=1, repeat=runs))

    ours, theirs = speed(rnc_propack.unpack, 20), speed(propack.unpack, 3)
    print(f"rnc_propack {ours:.0f} MB/s, propack {theirs:.2f} MB/s: {ours / theirs:.0f} x")


if __name__ == "__main__":
    main()
