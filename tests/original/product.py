"""What the checks share. The first argument of each names the rnc program."""

import subprocess
import sys
from pathlib import Path

LEVELS = ["fast", "normal", "max", "propack"]
SAMPLES = sorted((Path(__file__).parents[2] / "corpus" / "plain").iterdir())


def rnc(arguments: str, data: bytes) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        [sys.argv[1], "-q", *arguments.split(), "-"], input=data, capture_output=True, check=False
    )


def report(title: str, outcomes: list[tuple[str, bool]]) -> bool:
    failed = [name for name, passed in outcomes if not passed]
    print(
        f"{title}: {len(outcomes) - len(failed)} of {len(outcomes)}", *failed, sep="\n  failed: ", flush=True
    )
    return bool(outcomes) and not failed
