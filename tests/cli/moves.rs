//! The games of `../shared/cases/moves`, each read as its code would, and other ways for a stream to grow.

use crate::common::payloads::{noise, text};
use crate::common::shared_path;
use crate::sandbox::{Sandbox, shipped};
use rnc::{Header, PackOptions};

fn number(bytes: &[u8], at: usize, width: usize) -> usize {
    bytes[at..][..width].iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

/// The eight payloads that a game loads, once for each way that it has to them.
fn load(dir: &Sandbox, folder: &str, layout: &str, file: &str) -> Vec<Vec<Vec<u8>>> {
    let data = &dir.read(format!("{folder}/{file}"));
    let each = |start: &dyn Fn(usize) -> usize, len: &dyn Fn(usize) -> usize| {
        let stream = |nth: usize| &data[start(nth)..data.len().min(start(nth).saturating_add(len(nth)))];
        (0..8).map(|nth| rnc::unpack(stream(nth)).unwrap()).collect::<Vec<_>>()
    };
    let any_len = &|_| usize::MAX;
    let row = |nth: usize| number(data, 0x400 + 4 * nth, 4);
    match layout {
        "bank-starts" => {
            assert!(data[0x400..0x420] == dir.read("game/game.gb")[0x400..0x420]);
            let start = |nth: usize| {
                let [bank, low, high] =
                    [0, 1, 2].map(|byte| usize::from(data[0x1000 + 61 * nth * nth + byte]));
                (bank - 1) * 0x4000 + (high << 8 | low)
            };
            vec![each(&start, any_len)]
        }
        "pc-relative" => {
            let from_code = |nth: usize| {
                let field = 0x3002 + 90 * nth;
                field.wrapping_add_signed((number(data, field, 2) as i16).into())
            };
            let from_code = |nth| {
                if data[0x3000 + 90 * nth..].starts_with(&[0x41, 0xFA]) { from_code(nth) } else { row(nth) }
            };
            vec![each(&row, any_len), each(&from_code, any_len)]
        }
        "lengths-in-sectors" => {
            assert!((0..16).all(|field| number(data, 4 * field, 4).is_multiple_of(512)));
            vec![each(&|nth| number(data, 8 * nth, 4), &|nth| number(data, 8 * nth + 4, 4))]
        }
        "rounded-lengths-apart" => {
            let main = dir.read(format!("{folder}/MAIN"));
            vec![each(&|nth| number(data, 4 * nth, 4), &|nth| 16 * number(&main, 900 + 2 * nth, 2))]
        }
        _ => {
            let start = |nth: usize| {
                row(nth / 2) + nth % 2 * Header::parse(&data[row(nth / 2)..]).unwrap().stream_len()
            };
            vec![each(&start, any_len)]
        }
    }
}

#[test]
fn each_game_is_right_or_refused() {
    let Some(cases) = shared_path("../cases/moves") else { return };
    for (layout, file, must_grow) in [
        ("bank-starts", "game.gb", false),
        ("pc-relative", "game.md", false),
        ("lengths-in-sectors", "BANK", true),
        ("rounded-lengths-apart", "BANK", true),
        ("table-of-chains", "game.md", true),
    ] {
        let dir = Sandbox::new();
        dir.copy_in(&cases.join(layout), "game");
        let (source, build) = match file {
            "BANK" => ("game".to_owned(), "-o out".to_owned()),
            _ => (format!("game/{file}"), format!("--expand 512K -o out/{file}")),
        };
        dir.ok(&format!("extract {source} -o work"));
        let old = load(&dir, "game", layout, file).remove(0);
        let files = crate::sandbox::tree(&dir.path("work/files"));
        for nth in 0..8 {
            let (path, _) = files.iter().find(|(_, bytes)| bytes.as_ref() == Some(&old[nth])).unwrap();
            let path = dir.path("work/files").join(path);
            let mut new = old.clone();
            new[nth].extend(noise(1, 1500, 256));
            dir.write(&path, &new[nth]);
            let run = || dir.command(&format!("build work --relocate -f {build}")).output().unwrap();
            let mut outcome = run();
            // In these games, each number that is asked about is a reference.
            let confirmed = crate::sandbox::answers(&String::from_utf8_lossy(&outcome.stderr), "[[confirm]]");
            if !confirmed.is_empty() {
                dir.append("work/rnc.toml", confirmed);
                outcome = run();
            }
            dir.write(&path, &old[nth]);
            if outcome.status.success() {
                assert!(
                    load(&dir, "out", layout, file).iter().all(|loaded| *loaded == new),
                    "{layout} {nth}"
                );
            } else {
                assert!(!must_grow && outcome.status.code() == Some(1), "{layout} {nth}: {outcome:?}");
            }
        }
    }
}

#[test]
fn a_confirmed_number_may_count_in_units_and_be_rounded() {
    let mut rom = crate::sandbox::rom();
    let len = Header::parse(&rom[0x1000..]).unwrap().stream_len();
    rom[0x800..0x802].copy_from_slice(&(0x1000u16 / 16).to_be_bytes());
    rom[0x900..0x902].copy_from_slice(&(len.next_multiple_of(256) as u16).to_be_bytes());
    rom[0x1000 + len..][..500].copy_from_slice(&noise(3, 500, 256));
    let dir = Sandbox::with(&[("rom", &rom)]);
    let longer = text(2, 12000);
    dir.ok("extract rom -o work");
    dir.write("work/files/00001000.bin", &longer);
    let confirm = "[[confirm]]\nasset = '00001000.bin'\nas = 'u16be'";
    dir.write(
        "work/rnc.toml",
        format!(
            "{confirm}\nat = 0x800\nunit = 16\n{confirm}\nat = 0x900\nholds = 'stream-length'\nalign = 256"
        ),
    );
    dir.ok("build work --relocate --free 0x2003-0x4000 -o out");
    let out = dir.read("out");
    let stream = &out[16 * number(&out, 0x800, 2)..];
    assert!(rnc::unpack(stream).unwrap() == longer);
    assert_eq!(number(&out, 0x900, 2), Header::parse(stream).unwrap().stream_len().next_multiple_of(256));
}

/// An Amiga program, whose first hunk has the address of a stream in each of the other two.
fn amiga_program(payloads: &[Vec<u8>; 2]) -> Vec<u8> {
    let longs = |numbers: &[usize]| {
        numbers.iter().flat_map(|&number| (number as u32).to_be_bytes()).collect::<Vec<_>>()
    };
    let hunks = payloads.each_ref().map(|payload| {
        let mut bytes = [noise(1, 40, 256), shipped(payload, PackOptions::new())].concat();
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        [bytes, noise(2, 40, 256)].concat()
    });
    let mut file = longs(&[0x3F3, 0, 3, 0, 2, 4, hunks[0].len() / 4, hunks[1].len() / 4]);
    file.extend(longs(&[0x3E9, 4, 0x4E71_41F9, 40, 0x4E71_43F9, 40, 0x3EC, 1, 1, 4, 1, 2, 12, 0, 0x3F2]));
    for hunk in hunks {
        file.extend([longs(&[0x3EA, hunk.len() / 4]), hunk, longs(&[0x3F2])].concat());
    }
    file
}

#[test]
fn a_stream_in_a_hunk_grows_and_its_relocated_address_follows() {
    const FIRST_DATA_HUNK: usize = 92;

    let dir = Sandbox::with(&[("GAME/PROGRAM", &amiga_program(&[text(1, 3000), text(2, 3000)]))]);
    dir.ok("extract GAME -o work");
    let longer = text(3, 9000);
    dir.write(format!("work/files/PROGRAM.streams/{:08x}.bin", FIRST_DATA_HUNK + 48), &longer);
    dir.ok("build work --relocate -o out");
    let file = dir.read("out/PROGRAM");
    let mut hunk = FIRST_DATA_HUNK;
    for (nth, payload) in [longer, text(2, 3000)].into_iter().enumerate() {
        let longs = number(&file, hunk + 4, 4);
        assert_eq!(number(&file, 24 + 4 * nth, 4), longs);
        let memory = &file[hunk + 8..][..4 * longs];
        assert!(rnc::unpack(&memory[number(&file, 44 + 8 * nth, 4)..]).unwrap() == payload);
        hunk += 12 + 4 * longs;
    }
    assert_eq!(hunk, file.len());

    let mut greedy = dir.read("GAME/PROGRAM");
    greedy[24] = 0x1F;
    dir.write("GAME/PROGRAM", greedy);
    dir.ok("extract GAME -o greedy");
    dir.write(format!("greedy/files/PROGRAM.streams/{:08x}.bin", FIRST_DATA_HUNK + 48), text(3, 9000));
    dir.refuses("build greedy --relocate -n").says("16 MiB");
}

#[test]
fn a_new_entry_goes_into_bullfrogs_archive_and_into_a_mod() {
    let dir = Sandbox::with_cases();
    let (new, longer) = (text(1, 4000), text(2, 9000));
    dir.ok("extract bullfrog -o work");
    dir.write("work/files/TMAPS.DAT.streams/mine.bin", &new);
    dir.write("work/files/TMAPS.DAT.streams/0000044d.bin", &longer);
    dir.ok("build work --new-files --relocate -o out --mod mod.zip");
    let data = dir.read("out/TMAPS.DAT");
    let rows = dir.read("out/TMAPS.TAB");
    let little = |at: usize| u32::from_le_bytes(rows[at..][..4].try_into().unwrap()) as usize;
    let entry = |row: usize| rnc::unpack(&data[little(10 * row + 4)..little(10 * row + 14)]).unwrap();
    assert!(entry(1) == longer && entry(3) == new && little(30) == new.len());
    assert_eq!((rows.len(), little(44)), (50, data.len()));
    dir.ok("apply mod.zip bullfrog -o theirs");
    dir.assert_has("theirs/TMAPS.DAT", &data);
    dir.assert_has("theirs/TMAPS.TAB", &rows);
}

#[test]
fn a_program_that_compares_with_the_signature_is_sound() {
    let program =
        [&text(1, 3000)[..], b"\x0C\x90RNC\x02\x66\x00\x00\x10\x00\x00\x01\x00", &text(2, 3000)].concat();
    Sandbox::with(&[("MAPEDIT", &shipped(&program, PackOptions::new()))]).ok("verify MAPEDIT");
}
