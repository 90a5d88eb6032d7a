import _thread
import array
import dataclasses
import multiprocessing
import random
import signal
import subprocess
import sys
import threading
from pathlib import Path

import propack
import pytest
import rnc_propack as rnc

TEXT = (Path(__file__).parents[3] / "corpus/plain/text.txt").read_bytes()


def slow_payload(size):
    return bytes(random.Random(1).choices(b"abcd", k=size))


@pytest.mark.parametrize("method", [1, 2])
@pytest.mark.parametrize("key", [0, 0x1234])
def test_it_stands_in_for_propack(method, key):
    ours, theirs = rnc.pack(TEXT, method, key), propack.pack(TEXT, method=method, key=key)
    assert propack.unpack(ours, key) == rnc.unpack(theirs, key=key) == TEXT
    assert dataclasses.asdict(rnc.parse_header(theirs)) == dataclasses.asdict(propack.parse_header(theirs))
    assert len(ours) < len(theirs)


def test_any_bytes_like_input():
    stream = rnc.pack(TEXT, level="fast")
    rom = b"head" + stream + bytes(4 + len(stream) % 2)
    spread = bytes(byte for byte in rom for _ in range(2))
    for data in [rom, bytearray(rom), memoryview(rom), array.array("H", rom), memoryview(spread)[::2]]:
        assert rnc.unpack(data, offset=4) == TEXT
        assert [found["offset"] for found in rnc.scan(data)] == [4]
    assert rnc.pack(bytearray(TEXT), level="fast") == stream
    with pytest.raises(TypeError):
        rnc.unpack("text")


def test_failures_are_value_errors_that_say_why():
    stream, keyed = rnc.pack(TEXT), rnc.pack(TEXT, key=9, level="propack")
    failures = [
        (lambda: rnc.unpack(TEXT), rnc.RncError, "not an RNC stream"),
        (lambda: rnc.unpack(bytearray()), rnc.RncError, "not an RNC stream"),
        (lambda: rnc.unpack(stream, offset=-1), rnc.RncError, "offset"),
        (lambda: rnc.parse_header(stream[:99]), rnc.RncError, "cut short"),
        (lambda: rnc.unpack(keyed), rnc.RncKeyError, "needs a key"),
        (lambda: rnc.pack(TEXT, method=3), rnc.RncError, "method"),
        (lambda: rnc.pack(TEXT, key=-1), rnc.RncError, "16 bits"),
        (lambda: rnc.pack(TEXT, level="best"), rnc.RncError, "normal"),
        (lambda: rnc.pack(TEXT, max_size=99), rnc.DoesNotFitError, "does not fit"),
        (lambda: rnc.verify(stream + stream[:-1]), rnc.RncError, "cut short"),
        (lambda: rnc.verify(keyed, target="bullfrog"), rnc.RncError, "cannot load"),
        (lambda: rnc.verify(TEXT), rnc.RncError, "no stream"),
    ]
    for call, kind, words in failures:
        with pytest.raises(kind, match=words) as caught:
            call()
        assert isinstance(caught.value, ValueError)
    assert rnc.unpack(keyed, key=None) == TEXT
    assert rnc.info(keyed)["key"] == 9
    assert rnc.verify(stream * 2, target="68000") == 2
    with pytest.warns(rnc.RncWarning, match="does not shrink"):
        rnc.pack(b"x")


def test_extract_and_build(tmp_path, capfd):
    (tmp_path / "-rom").write_bytes(b"head" + rnc.pack(TEXT, level="propack") + b"tail")
    assert rnc.extract(tmp_path / "-rom", tmp_path / "work").streams == 1
    (tmp_path / "work/files/00000004.bin").write_bytes(TEXT + b"!")
    report = rnc.build(tmp_path / "work", tmp_path / "out", patch=tmp_path / "mod.bps")
    assert "00000004.bin" in report.changes[0] and "grew" in report.warnings[0]
    assert rnc.unpack((tmp_path / "out").read_bytes(), offset=4) == TEXT + b"!"
    with pytest.raises(rnc.RncError, match="exists"):
        rnc.build(tmp_path / "work", tmp_path / "out")
    (tmp_path / "work/files/00000004.bin").write_bytes(slow_payload(99_000))
    with pytest.raises(rnc.DoesNotFitError) as caught:
        rnc.build(tmp_path / "work", dry_run=True)
    assert "--" not in str(caught.value)
    assert capfd.readouterr() == ("", "")


def test_a_converted_text_travels_as_a_mod(tmp_path):
    game, work, mod, modded = (tmp_path / name for name in ("game", "work", "mod.zip", "modded"))
    game.mkdir()
    (game / "TALK.DAT").write_bytes(rnc.pack(TEXT))
    rnc.extract(game, work, convert=True)
    (work / "assets/TALK.DAT.txt").write_bytes(b"Xyzzy " + TEXT)
    assert [(line["files"], line["fits"]) for line in rnc.status(work)] == [(["assets/TALK.DAT.txt"], True)]
    rnc.build(work, mod=mod)
    rnc.apply(mod, game, modded)
    assert [(it["change"], it["new"]) for it in rnc.diff(game, modded)] == [("changed", "TALK.DAT")]
    for wanted in ["Xyzzy", b"Xyzzy"]:
        assert [(hit["asset"], hit["offset"]) for hit in rnc.grep(wanted, modded)] == [("TALK.DAT", 0)]
    with pytest.raises(rnc.RncError, match="already applied"):
        rnc.apply([mod], modded, tmp_path / "twice")


def test_another_thread_can_interrupt_a_long_pack():
    payload = slow_payload(1 << 20) * 30
    # A shell's background job inherits an ignored SIGINT, and Python then installs no handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        rnc.pack(payload, level="max")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_forked_child_can_pack():
    payload = slow_payload(600_000)
    stream = rnc.pack(payload)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(rnc.pack, [payload]).get(60) == stream


def test_the_wheel_has_the_command():
    command = Path(sys.executable).with_name("rnc")
    assert (
        subprocess.run([command, "unpack", "-"], input=rnc.pack(TEXT), capture_output=True, check=True).stdout
        == TEXT
    )
    assert subprocess.run([command, "u", "missing"], capture_output=True, check=False).returncode == 255
