import random
import runpy
import struct
from pathlib import Path

import pytest
import rnc_propack as rnc

ROOT = Path(__file__).parents[3]
WORDS = b"The camp lies in the north.\n" * 40
ITEMS = b"".join(struct.pack(">12sH", b"Sword", price) for price in range(40))
RULE = """
[[asset]]
path = "ITEMS.DAT"
kind = "records"
row-bytes = 14
fields = [{ name = "name", at = 0, text = 12 }, { name = "price", at = 12, as = "u16be" }]
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "GAME/DATA").mkdir(parents=True)
    (tmp_path / "GAME/DATA/ITEMS.DAT").write_bytes(rnc.pack(ITEMS))
    (tmp_path / "GAME/BRIEF.TXT").write_bytes(rnc.pack(WORDS))
    return tmp_path / "GAME"


def rom():
    """Three streams behind their table, and free space."""
    streams = [rnc.pack(WORDS + bytes([nth]) * 9, level="fast") for nth in range(3)]
    image = bytearray(random.Random(1).randbytes(0x1000))
    for nth, stream in enumerate(streams):
        image[0x400 + 4 * nth : 0x404 + 4 * nth] = struct.pack(">I", len(image))
        image += stream + b"\x4e" * (10 + len(stream) % 2)
    return bytes(image + b"\x4e" * (0x2000 - len(image)) + b"\xff" * 0x2000)


def test_the_script_of_the_manual(tmp_path, monkeypatch):
    blocks = (ROOT / "docs/libraries.md").read_text().split("```python\n")
    script = next(block for block in blocks if "rnc.Game(" in block).split("```")[0]
    assert len(script.splitlines()) < 30
    (tmp_path / "editor.py").write_text(script)
    (tmp_path / "GAME").mkdir()
    monsters = [struct.pack(">BHHB", kind, 16 * kind, 40, 10) for kind in range(9)]
    (tmp_path / "GAME/LEVEL1.OBJ").write_bytes(rnc.pack(struct.pack(">H", 9) + b"".join(monsters) + WORDS))
    monkeypatch.chdir(tmp_path)
    runpy.run_path("editor.py")
    built = rnc.unpack((tmp_path / "HARDER/LEVEL1.OBJ").read_bytes())
    assert built[:14] == struct.pack(">HBHHBBHHB", 18, 0, 0, 40, 20, 0, 8, 40, 10) and built.endswith(WORDS)
    assert rnc.Game("GAME", mods=["harder.zip"])["level1.obj"].read() == built


def test_an_asset_goes_out_as_a_file_and_comes_back(folder):
    game = rnc.Game(folder)
    assert [(it.name, it.kind) for it in game.assets if "BRIEF" in it.name] == [("BRIEF.TXT", "text")]
    game.add_rules(RULE)
    items = game["items.dat"]
    assert (items.name, items.kind) == ("DATA/ITEMS.DAT", "records")
    sheet = items.export(".csv")
    with pytest.raises(rnc.RncError, match="row 0, price") as refused:
        items.take({".csv": sheet.replace(b'"Sword",0', b"Axe,-1").replace(b'"Sword",1\r', b"Axe,x\r")})
    assert [it.place for it in refused.value.refusals] == ["DATA/ITEMS.DAT"] * 2 and items.read() == ITEMS
    items.take({".csv": sheet.replace(b'"Sword",0', b"Axe,7")})
    assert rnc.unpack(game.files()["DATA/ITEMS.DAT"]) == struct.pack(">12sH", b"Axe", 7) + ITEMS[14:]
    items.revert()
    assert game.files()["DATA/ITEMS.DAT"] == (folder / "DATA/ITEMS.DAT").read_bytes()
    with pytest.raises(rnc.RncError, match="no .png file"):
        items.export(".png")
    with pytest.raises(rnc.RncError, match="no such asset"):
        game["NOTHING"]


def test_a_mod_joins_the_edits_or_is_refused(folder):
    def with_byte(at, value):
        game = rnc.Game(folder)
        game["ITEMS.DAT"].write(ITEMS[:at] + bytes([value]) + ITEMS[at + 1 :])
        return game

    game = with_byte(12, 1)
    game.add_mod(with_byte(26, 2).to_mod())
    with pytest.raises(rnc.RncError):
        game.add_mod(with_byte(12, 3).to_mod())
    assert game["ITEMS.DAT"].read()[12:27:14] == b"\1\2"


def test_what_does_not_fit_is_data():
    game = rnc.Game(rom())
    first, second, _ = game.assets
    longer = WORDS + random.Random(2).randbytes(300)
    first.write(longer)
    space = first.space()
    assert not space.fits and space.missing_bytes > 200 and second.fits()
    with pytest.raises(rnc.DoesNotFitError) as refused:
        game.build()
    assert refused.value.refusals[0].place == first.name and "relocate" in refused.value.refusals[0].cures
    settings = {"relocate": True, "free": [(0x2000, 0x4000)]}
    assert first.fits(**settings) and game.build(**settings).sizes[0].asset == first.name
    built = game.files(**settings)["game"]
    assert rnc.unpack(built, offset=struct.unpack_from(">I", built, 0x400)[0]) == longer
    with pytest.raises(TypeError):
        game.build(relocat=True)


def test_a_build_never_replaces_its_game(tmp_path):
    path = tmp_path / "game.md"
    path.write_bytes(rom())
    game = rnc.Game(path)
    game.assets[0].write(WORDS)
    with pytest.raises(rnc.RncError):
        game.build(path, force=True)
    game.build(tmp_path / "new.md", patch=tmp_path / "new.bps")
    assert (
        path.read_bytes() == rom() and rnc.unpack((tmp_path / "new.md").read_bytes(), offset=0x1000) == WORDS
    )
