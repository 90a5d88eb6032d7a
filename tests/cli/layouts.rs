//! The layouts of `../shared/cases`, each read as its game would, and what `rnc.toml` says of references.

use crate::common::payloads::noise;
use crate::common::peers::from_environment;
use crate::common::shared_path;
use crate::sandbox::Sandbox;
use rnc::Header;

fn big(bytes: &[u8], at: usize) -> usize {
    u32::from_be_bytes(bytes[at..][..4].try_into().unwrap()) as usize
}

fn little(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(bytes[at..][..4].try_into().unwrap()) as usize
}

/// A member as the game has it once it is loaded.
fn member(bytes: &[u8]) -> Vec<u8> {
    if bytes.starts_with(b"RNC") { rnc::unpack(bytes).unwrap() } else { bytes.into() }
}

fn rows(data: &[u8], address: impl Fn(usize) -> usize) -> Vec<Vec<u8>> {
    (0..8).map(|row| rnc::unpack(&data[address(row)..]).unwrap()).collect()
}

fn with_palettes(rom: &[u8], stream: usize, palette: usize) -> Vec<Vec<u8>> {
    let palettes = (0..8).map(|row| rom[big(rom, palette + 8 * row)..][..128].to_vec());
    rows(rom, |row| big(rom, stream + 8 * row)).into_iter().chain(palettes).collect()
}

fn chain(mut data: &[u8]) -> Vec<Vec<u8>> {
    let mut loaded = Vec::new();
    while let Ok(header) = Header::parse(data) {
        loaded.push(member(data.split_off(..header.stream_len()).unwrap()));
    }
    loaded.into_iter().chain([data.into()]).collect()
}

/// All that the game of this layout loads.
fn load(layout: &str, file: &dyn Fn(&str) -> Vec<u8>) -> Vec<Vec<u8>> {
    let name = match layout {
        "bank-first" => "game.gb",
        "hirom-low-banks" => "game.sfc",
        "packed-index" | "two-programs" => "GFX.DAT",
        "table-in-packed-program" => "LEVELS",
        "end-mark" | "zero-end-mark" => "TRACK.RAW",
        "hunk" => "PROGRAM",
        "stored-entries" => "TMAPS.DAT",
        "footer" => "DATA.XP",
        "sound-bank" => "SOUND.DAT",
        "blank-member" | "lengths-apart" | "lengths-in-words" => "BANK",
        _ => "game.md",
    };
    let data = &file(name);
    let sized = |at: usize, len: usize| member(&data[at..data.len().min(at + len)]);
    match layout {
        "next-row" => {
            [rows(data, |row| big(data, 0x400 + 4 * row)), vec![data[big(data, 0x420)..][..128].into()]]
                .concat()
        }
        "palette-behind" => with_palettes(data, 0x400, 0x404),
        "palette-in-front" => with_palettes(data, 0x404, 0x400),
        "counter" => [rows(data, |row| big(data, 0x800 + 4 * row)), vec![data[0x400..0x800].into()]].concat(),
        "bank-first" => rows(data, |row| {
            usize::from(data[0x1000 + 3 * row]) * 0x4000 + (little(data, 0x1001 + 3 * row) & 0xFFFF) - 0x4000
        }),
        "hirom-low-banks" => rows(data, |row| {
            Some(little(data, 0x9000 + 3 * row) & 0x3F_FFFF).filter(|at| at & 0x8000 != 0).unwrap()
        }),
        "packed-index" => rows(data, |row| little(&member(&file("GFX.TAB")), 4 * row)),
        "table-in-packed-program" => rows(data, |row| big(&member(&file("MAIN.BIN")), 2400 + 4 * row)),
        "two-programs" => ["GAME.EXE", "GAMEVGA.EXE"]
            .map(|program| rows(data, |row| little(&file(program), 3000 + 4 * row)))
            .concat(),
        "lengths-apart" => (0..8).map(|row| sized(big(data, 4 * row), big(data, 32 + 4 * row))).collect(),
        "lengths-in-words" => {
            (0..8).map(|row| sized(big(data, 8 * row), 2 * big(data, 8 * row + 4))).collect()
        }
        "end-mark" | "zero-end-mark" => chain(data),
        "hunk" => {
            let end = 0x20 + 4 * big(data, 0x1C);
            assert_eq!((big(data, 0x14), big(data, end)), (big(data, 0x1C), 0x3F2));
            rows(&data[0x20..end], |row| big(data, 0x24 + 4 * row))
        }
        "blank-member" => {
            [rows(data, |row| big(data, 4 * row)), vec![data[big(data, 32)..][..768].into()]].concat()
        }
        "stored-entries" => {
            let starts: Vec<_> = file("TMAPS.TAB").chunks(10).map(|row| little(row, 4)).collect();
            starts.windows(2).map(|pair| sized(pair[0], pair[1] - pair[0])).collect()
        }
        "footer" => {
            let mut row = little(data, data.len() - 16) + 13;
            let entry = || {
                let own = row;
                row += little(data, own + 4);
                (own < data.len() - 16).then(|| sized(little(data, own), little(data, own + 8)))
            };
            std::iter::from_fn(entry).collect()
        }
        _ => {
            let directory = little(data, data.len() - 4);
            let row =
                |at| [0, 4].map(|column| sized(little(data, at + column), little(data, at + column + 8)));
            (directory + 12..data.len() - 4)
                .step_by(16)
                .filter(|&at| little(data, at) != u32::MAX as usize)
                .flat_map(row)
                .collect()
        }
    }
}

const GROW: [&str; 13] = [
    "next-row",
    "palette-behind",
    "palette-in-front",
    "counter",
    "hirom-low-banks",
    "packed-index",
    "table-in-packed-program",
    "two-programs",
    "lengths-apart",
    "lengths-in-words",
    "end-mark",
    "zero-end-mark",
    "stored-entries",
];

#[test]
fn every_layout_builds_right_or_is_refused() {
    let Some(layouts) = shared_path("../cases/layouts") else { return };
    for layout in layouts.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
        let dir = Sandbox::new();
        dir.copy_in(&layouts.join(&layout), "game");
        let rom =
            ["game.md", "game.gb", "game.sfc"].into_iter().find(|name| dir.path("game").join(name).exists());
        let (source, output) =
            rom.map_or(("game".into(), "out".into()), |rom| (format!("game/{rom}"), format!("out/{rom}")));
        dir.ok(&format!("extract {source} -o work"));
        let (old, manifest) = (load(&layout, &|name| dir.read(format!("game/{name}"))), dir.manifest("work"));
        let streams = manifest["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| file["streams"].as_array().unwrap())
            .max_by_key(|it| it.len())
            .unwrap();
        for (nth, grows) in
            [0, 2, 3, streams.len() - 1].into_iter().flat_map(|nth| [(nth, false), (nth, true)])
        {
            let path = format!("work/{}", streams[nth]["payload"].as_str().unwrap());
            let payload = dir.read(&path);
            let kept = payload.len() - 600.min(payload.len() / 2);
            let new = if grows {
                [payload.clone(), noise(1, 1500, 256)].concat()
            } else {
                [&payload[..kept], &vec![0; payload.len() - kept]].concat()
            };
            dir.write(&path, &new);
            let flags = if !grows {
                ""
            } else if rom.is_some() {
                "--relocate --expand 512K"
            } else {
                "--relocate"
            };
            let built = dir.command(&format!("build work -f -o {output} {flags}")).output().unwrap();
            dir.write(&path, &payload);
            if built.status.success() {
                let loaded = load(&layout, &|name| dir.read(format!("out/{name}")));
                let is_right =
                    |(old, loaded): (&Vec<u8>, &Vec<u8>)| loaded == old || *old == payload && *loaded == new;
                assert!(
                    loaded.len() == old.len()
                        && loaded.contains(&new)
                        && old.iter().zip(&loaded).all(is_right),
                    "{layout} {nth} {flags}"
                );
            } else {
                assert!(
                    grows && !GROW.contains(&&*layout) && built.status.code() == Some(1),
                    "{layout} {nth}: {built:?}"
                );
            }
        }
    }
}

/// A ROM with a table, and with the fourth stream's address among other data too. That stream has grown.
fn with_a_lone_pointer() -> (Sandbox, Vec<u8>) {
    let mut rom = crate::relocation::rom(0);
    let address = big(&rom, 0x40C);
    rom[0x802..0x806].copy_from_slice(&(address as u32).to_be_bytes());
    let (dir, new) = (Sandbox::with(&[("rom", &rom)]), noise(1, 9000, 256));
    dir.ok("extract rom -o work");
    dir.write(format!("work/files/{address:08x}.bin"), &new);
    (dir, new)
}

#[test]
fn a_leftover_stops_the_build_until_it_is_rejected_or_confirmed() {
    let (dir, new) = with_a_lone_pointer();
    let settings = "relocate = true\nexpand = 0x10000\n";
    dir.write("work/rnc.toml", settings);
    let refusal =
        dir.refuses("build work -o out").says("at 0x802 in rom").says("# For: ").says("# Against: ");
    assert!(refusal.stderr.find("[[confirm]]").unwrap() < refusal.stderr.find("[[reject]]").unwrap());
    dir.append("work/rnc.toml", &refusal.stderr[refusal.stderr.find("\n#").unwrap()..]);
    dir.refuses("build work -o out").says("at 0x802 in rom");
    let tables = refusal.answers("[[reject]]");
    dir.write("work/rnc.toml", format!("{settings}{tables}"));
    dir.ok("build work -o out").says("1 guessed reference");
    assert_eq!(big(&dir.read("out"), 0x802), big(&dir.read("rom"), 0x802));

    let confirmed = format!("{settings}{}", tables.replace("reject", "confirm"));
    dir.write("work/rnc.toml", &confirmed);
    dir.ok("build work -f -o out").says("1 confirmed reference, at 0x802");
    assert!(rnc::unpack(&dir.read("out")[big(&dir.read("out"), 0x802)..]).unwrap() == new);
    dir.ok("build work --expand 128K -f -o out");
    assert_eq!(dir.read("out").len(), 128 << 10);
    dir.ok("extract rom -f -o work");
    dir.assert_has("work/rnc.toml", confirmed.as_bytes());
    for (text, cause) in
        [("version = 9", "try a newer rnc"), ("\ntarget = \"vax\"", "68000"), ("\n\nrooms = 1", "line 3")]
    {
        dir.write("work/rnc.toml", text);
        dir.refuses("build work -n").says("rnc.toml").says(cause);
    }
}

#[test]
fn a_chain_is_called_a_guess_until_it_is_confirmed() {
    let Some(layout) = shared_path("../cases/layouts/end-mark") else { return };
    let dir = Sandbox::new();
    dir.copy_in(&layout, "game");
    dir.ok("extract game/TRACK.RAW -o work");
    dir.write("work/files/00000000.bin", noise(1, 3000, 256));
    dir.ok("build work --relocate -n").says("it is a guess").says("7 streams");
    dir.write("work/rnc.toml", "[[confirm]]\nasset = \"files/000002e2.bin\"\nholds = \"chain\"");
    assert!(!dir.ok("build work --relocate -n").stderr.contains("guess"));
    dir.write("work/rnc.toml", "[[reject]]\nasset = \"000002e2.bin\"\nholds = \"chain\"");
    dir.refuses("build work --relocate -n").says("does not fit");
}

#[test]
fn an_undone_edit_brings_back_the_index_too() {
    let dir = Sandbox::with_cases();
    dir.ok("extract bullfrog/TMAPS.DAT -o work");
    let old = dir.read("work/files/0000044d.bin");
    dir.write("work/files/0000044d.bin", noise(1, 5000, 64));
    dir.ok("build work --relocate -o out/TMAPS.DAT").says("known reference");
    dir.write("work/files/0000044d.bin", old);
    dir.ok("build work -f -o out/TMAPS.DAT");
    dir.assert_has("out/TMAPS.TAB", &dir.read("bullfrog/TMAPS.TAB"));
}

#[test]
fn an_edit_that_does_not_shrink_can_be_written_unpacked() {
    let Some(cases) = shared_path("../cases") else { return };
    let (dir, new) = (Sandbox::new(), std::fs::read(cases.join("needs-plain.new")).unwrap());
    dir.copy_in(&cases.join("needs-plain"), "game");
    dir.ok("extract game -o work");
    dir.write("work/files/PAL.DAT", &new);
    dir.refuses("build work --target bullfrog -o out").says("--unpacked");
    dir.ok("build work --target bullfrog --unpacked -o out");
    dir.assert_has("out/PAL.DAT", &new);
}

#[test]
#[ignore = "needs RNC_PUGGSY"]
fn puggsys_table_in_its_packed_program_follows_its_maps() {
    let folder = from_environment("RNC_PUGGSY");
    let dir = Sandbox::new();
    dir.copy_in(&folder, "game");
    let maps = |game: &str| {
        let (maps, program) =
            (dir.read(format!("{game}/1MAPBIG")), member(&dir.read(format!("{game}/PUGGSY.BIN"))));
        (0..51).map(|row| member(&maps[big(&program, 0x984 + 4 * row)..])).collect::<Vec<_>>()
    };
    let mut expected = maps("game");
    dir.ok("extract game -o work").says("in the payload of PUGGSY.BIN");
    expected[0].extend(noise(1, 1500, 256));
    dir.write("work/files/1MAPBIG.streams/00000000.bin", &expected[0]);
    dir.ok("build work --relocate -o out");
    assert!(maps("out") == expected);
}
