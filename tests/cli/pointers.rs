//! Pointers in code, and archives that need no question. Each game is read back as its own code would read it.

use crate::common::payloads::{noise, text};
use crate::common::shared_path;
use crate::sandbox::{Sandbox, shipped};
use rnc::PackOptions;

fn big(bytes: &[u8], at: usize, width: usize) -> usize {
    bytes[at..at + width].iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn little(bytes: &[u8], at: usize, width: usize) -> usize {
    bytes[at..at + width].iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
}

/// The payloads that the game of a layout loads, each with the number of its stream.
fn load(layout: &str, file: &dyn Fn(&str) -> Vec<u8>) -> Vec<(usize, Vec<u8>)> {
    let unpack = |bytes: &[u8]| rnc::unpack(bytes).unwrap();
    let each = |address: &dyn Fn(usize) -> Vec<u8>| Vec::from_iter((0..8).map(|nth| (nth, address(nth))));
    let in_code = |address: &dyn Fn(usize) -> Vec<u8>| [0, 2, 3].map(|nth| (nth, address(nth))).to_vec();
    match layout {
        "short-lea" | "size-from-header" => {
            let rom = file("game.md");
            let by_code = |n: usize| match layout {
                "short-lea" => {
                    unpack(&rom[usize::try_from(big(&rom, 0x1002 + 200 * n, 2) as i16).unwrap()..])
                }
                _ => unpack(&rom[big(&rom, 0x1002 + 200 * n, 4) - 4..]),
            };
            [each(&|n| unpack(&rom[big(&rom, 0x2000 + 4 * n, 4)..])), in_code(&by_code)].concat()
        }
        "overlay" => {
            let (level, main) = (file("LEVEL1"), file("MAIN"));
            let at = |place: usize| unpack(&level[big(&main, place, 4) - 0x4A000..]);
            [each(&|n| at(2000 + 4 * n)), in_code(&|n| at([2734, 0, 3440, 4146][n]))].concat()
        }
        "upper-and-lower" => {
            let program = file("MAIN.EXE");
            let loaded = &program[0x800..0x800 + little(&program, 0x1C, 4)];
            let at = |address: usize| unpack(&loaded[address - 0x8001_0000..]);
            let halves = |place: usize| {
                (little(&program, place, 2) << 16)
                    .wrapping_add_signed(little(&program, place + 4, 2) as i16 as isize)
            };
            [each(&|n| at(little(&program, 0x3000 + 4 * n, 4))), in_code(&|n| at(halves(0x1000 + 64 * n)))]
                .concat()
        }
        "lengths-of-files" => {
            each(&|n| unpack(&file(&format!("L{n}.RNC"))[..big(&file("MAIN"), 3008 + 12 * n, 4)]))
        }
        "lengths-in-longs" => {
            let bank = file("BANK");
            each(&|n| unpack(&bank[4 * big(&bank, 8 * n, 4)..][..4 * (big(&bank, 8 * n + 4, 4) + 1)]))
        }
        "lea-only" => {
            let rom = file("game.md");
            each(&|n| unpack(&rom[big(&rom, 0x3002 + 14 * n * n + 20 * n, 4)..]))
        }
        "snes-halves" => {
            let rom = file("game.sfc");
            let at =
                |code: usize| usize::from(rom[code + 6] & 0x7F) * 0x8000 + little(&rom, code + 1, 2) - 0x8000;
            each(&|n| unpack(&rom[at(0x3000 + 99 * n + n * n)..]))
        }
        "directory-at-end" => {
            let wad = file("GAME.WAD");
            let rows = &wad[little(&wad, 8, 4)..];
            each(&|n| unpack(&wad[little(rows, 16 * n, 4)..][..little(rows, 16 * n + 4, 4)]))
        }
        "length-in-front" => {
            let data = file("A.DAT");
            let start = |nth: usize| (0..nth).fold(2, |at, _| at + 2 + little(&data, at, 2));
            each(&|n| unpack(&data[start(n) + 2..start(n + 1)]))
        }
        "chunks" => {
            let form = file("LEVEL.DAT");
            assert_eq!(big(&form, 4, 4), form.len() - 8);
            let start =
                |nth: usize| (0..nth).fold(12, |at, _| at + 8 + big(&form, at + 4, 4).next_multiple_of(2));
            each(&|n| unpack(&form[start(n) + 8..start(n + 1)]))
        }
        _ => panic!("{layout} has no loader"),
    }
}

#[test]
fn every_layout_grows_with_no_question_or_is_refused() {
    const MAY_BE_REFUSED: [&str; 2] = ["short-lea", "upper-and-lower"];

    let Some(layouts) = shared_path("../cases/pointers") else { return };
    for layout in layouts.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
        let dir = Sandbox::new();
        dir.copy_in(&layouts.join(&layout), "game");
        let rom = ["game.md", "game.sfc"].into_iter().find(|name| dir.path("game").join(name).exists());
        dir.ok(&format!("extract game/{} -o work", rom.unwrap_or_default()));
        let old = load(&layout, &|name| dir.read(format!("game/{name}")));
        let files = crate::sandbox::tree(&dir.path("work/files"));
        let (second, third) = (&old[1].1, &old[2].1);
        let grown = [second.clone(), [third.clone(), noise(1, 1500, 256)].concat()];
        let shifted = [second[..second.len() / 2].into(), [third.clone(), noise(1, 100, 256)].concat()];
        for (new, room) in [(&grown, "--expand 512K"), (&shifted, "--expand 512K"), (&shifted, "")] {
            for (payload, new) in [second, third].into_iter().zip(new) {
                let (path, _) = files.iter().find(|(_, bytes)| bytes.as_ref() == Some(payload)).unwrap();
                dir.write(dir.path("work/files").join(path), new);
            }
            let (output, flags) = rom.map_or(("", ""), |rom| (rom, room));
            let built =
                dir.command(&format!("build work -f -o out/{output} --relocate {flags}")).output().unwrap();
            if !built.status.success() {
                assert!(
                    MAY_BE_REFUSED.contains(&&*layout) && built.status.code() == Some(1),
                    "{layout}: {built:?}"
                );
                continue;
            }
            for (nth, loaded) in load(&layout, &|name| dir.read(format!("out/{name}"))) {
                let expected = if (1..=2).contains(&nth) { &new[nth - 1] } else { &old[nth].1 };
                assert!(loaded == *expected, "{layout} {flags}: stream {nth}");
            }
        }
    }
}

fn stream(nth: usize) -> Vec<u8> {
    shipped(&text(nth as u64, 1500 + 130 * nth), PackOptions::new())
}

/// A Mega Drive ROM of 32 KiB with six streams that lie apart, and their table at 0x400.
fn rom() -> Vec<u8> {
    let mut rom = noise(1, 0x1236, 256);
    rom[0x100..0x110].copy_from_slice(b"SEGA MEGA DRIVE ");
    for nth in 0..6 {
        let address = (rom.len() as u32).to_be_bytes();
        rom[0x400 + 4 * nth..][..4].copy_from_slice(&address);
        rom.extend(stream(nth));
        rom.extend(noise(nth as u64, 40 + 18 * nth + rom.len() % 2, 256));
    }
    rom.extend(noise(2, 0x8000 - rom.len(), 256));
    rom
}

/// Extracts a ROM that [`rom`] made, and gives the stream of one row more bytes.
fn grow(dir: &Sandbox, game: &str, row: usize) -> Vec<u8> {
    let _ = std::fs::remove_dir_all(dir.path("work"));
    dir.ok(&format!("extract {game} -o work"));
    let new = noise(row as u64, 2500, 256);
    dir.write(format!("work/files/{:08x}.bin", big(&dir.read(game), 0x400 + 4 * row, 4)), &new);
    new
}

#[test]
fn a_second_build_finds_the_space_that_the_first_left() {
    let mut with_blanks = rom();
    with_blanks[0x5000..0x7000].fill(0xFF);
    for (rom, flags) in [(rom(), "--expand 64K"), (with_blanks, "--free 0x5000-0x7000")] {
        let dir = Sandbox::with(&[("0.md", &rom)]);
        let mut grown = Vec::new();
        for round in 0..2 {
            grown.push(grow(&dir, &format!("{round}.md"), 1 + round));
            dir.ok(&format!("build work --relocate {flags} -o {}.md", round + 1));
        }
        let built = dir.read("2.md");
        assert_eq!(built.len(), dir.read("1.md").len());
        for (row, payload) in (1..).zip(grown) {
            assert!(rnc::unpack(&built[big(&built, 0x400 + 4 * row, 4)..]).unwrap() == payload, "{flags}");
        }
    }
}

#[test]
fn no_stream_goes_into_save_memory_and_a_rom_keeps_a_usual_length() {
    let mut rom = rom();
    rom.resize(0x1_4000, 0xFF);
    let plain = rom.clone();
    rom[0x1B0..0x1BC].copy_from_slice(b"RA\xF8\x20\0\x01\0\x01\0\x01\xFF\xFF");
    let dir = Sandbox::with(&[("saving.md", &rom), ("plain.md", &plain)]);
    grow(&dir, "saving.md", 2);
    dir.refuses("build work --relocate --expand 128K -o out.md");
    dir.refuses("build work --relocate --free 0x10000-0x14000 -o out.md").says("save memory");
    grow(&dir, "plain.md", 2);
    for size in [0x2_0001, 0x2_0200] {
        dir.refuses(&format!("build work --relocate --expand {size} -o out.md")).says("a multiple of 1024");
    }
}

#[test]
fn nothing_is_put_behind_what_the_header_of_a_program_loads() {
    let mut program = rom();
    program[0x100..0x110].fill(0);
    let mut atari = program.clone();
    atari[..28].copy_from_slice(&[&[0x60, 0x1A, 0, 0, 0x7F, 0xE4][..], &[0; 20], &[0, 1]].concat());
    let mut dos = program;
    dos[..28].copy_from_slice(&[&b"MZ\0\0\x40\0\0\0\x02\0"[..], &[0; 14], &[0x1C, 0, 0, 0]].concat());
    for program in [atari, dos] {
        let dir = Sandbox::with(&[("GAME", &program)]);
        grow(&dir, "GAME", 2);
        assert!(!dir.refuses("build work --relocate -o out").stderr.contains("alone"));
        dir.append("work/rnc.toml", "\n[[asset]]\npath = \"*\"\nmoves = \"alone\"\n");
        dir.refuses("build work --relocate -o out");
    }
}

#[test]
fn an_amiga_program_with_short_relocations_grows_its_hunk() {
    for kind in [0x3FC, 0x3F7] {
        let mut hunk = [&[0x41, 0xF9, 0, 0, 0, 0x48][..], &noise(1, 0x42, 256), &stream(0)].concat();
        hunk.extend(noise(2, 40 + hunk.len().next_multiple_of(4) - hunk.len(), 256));
        let longs = |all: &[u32]| Vec::from_iter(all.iter().flat_map(|long| long.to_be_bytes()));
        let size = hunk.len() as u32 / 4;
        let tail = longs(&[kind, 0x1_0000, 0x2_0000, 0x3F2]);
        let program = [longs(&[0x3F3, 0, 1, 0, 0, size, 0x3E9, size]), hunk, tail.clone()].concat();
        let (dir, new) = (Sandbox::with(&[("GAME", &program)]), noise(3, 3000, 256));
        dir.ok("extract GAME -o work");
        dir.write(dir.only_file("work/files", "bin"), &new);
        dir.ok("build work --relocate -o out");
        let built = dir.read("out");
        let (hunk, rest) = built[32..].split_at(4 * big(&built, 28, 4));
        assert_eq!((big(&built, 20, 4), rest), (hunk.len() / 4, &tail[..]));
        assert!(rnc::unpack(&hunk[big(hunk, 2, 4)..]).unwrap() == new);
    }
}

fn chunk(name: &str, body: &[u8]) -> Vec<u8> {
    [name.as_bytes(), &(body.len() as u32).to_be_bytes(), body, &vec![0; body.len() % 2]].concat()
}

#[test]
fn the_chunks_of_a_file_are_assets_and_their_lengths_follow() {
    let level = |words: &[u8]| {
        let inner = chunk("FORM", &[&b"INFO"[..], &chunk("TEXT", words)].concat());
        chunk(
            "FORM",
            &[&b"LEVL"[..], &chunk("DATA", &noise(1, 301, 256)), &inner, &chunk("LAST", &[7; 9])].concat(),
        )
    };
    let packed = shipped(&level(&text(1, 900)), PackOptions::new());
    let dir = Sandbox::with(&[("game/ONE.DAT", &packed)]);
    dir.ok("extract game -o work --convert");
    dir.assert_has("work/files/ONE.DAT", &level(&text(1, 900)));
    dir.write(dir.only_file("work/assets", "txt"), text(2, 1201));
    dir.ok("build work -o out");
    assert!(rnc::unpack(&dir.read("out/ONE.DAT")).unwrap() == level(&text(2, 1201)));
}

#[test]
fn a_table_of_the_lengths_of_files_follows_a_plain_one_too() {
    let files: Vec<_> = (0..8).map(|nth| if nth == 3 { noise(1, 4321, 256) } else { stream(nth) }).collect();
    let rows = files.iter().flat_map(|file| [(file.len() as u32).to_be_bytes(), *b"NAME"].concat());
    let program = [noise(2, 3000, 256), rows.collect(), noise(3, 500, 256)].concat();
    let dir = Sandbox::with(&[("game/MAIN", &shipped(&program, PackOptions::new()))]);
    files.iter().enumerate().for_each(|(nth, file)| dir.write(format!("game/F{nth}"), file));
    dir.ok("extract game -o work");
    dir.write("work/files/F3", noise(4, 5000, 256));
    dir.write("work/files/F5", noise(5, 6000, 64));
    dir.ok("build work --relocate -o out");
    let program = rnc::unpack(&dir.read("out/MAIN")).unwrap();
    (0..8)
        .for_each(|nth| assert_eq!(big(&program, 3000 + 8 * nth, 4), dir.read(format!("out/F{nth}")).len()));
}
