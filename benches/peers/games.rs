//! Jobs on whole games: how they grow with their input, and what an archive adds.

use crate::peer::run;
use crate::process::{RNC, command, peak_bytes};
use crate::timing::{in_turns, seconds};
use crate::{payloads, table_head};
use std::fs;
use tempfile::TempDir;

/// A folder, and the arguments to run there. They may write `out`.
type Job = (TempDir, String);

pub fn stream(seed: usize) -> Vec<u8> {
    let options = rnc::PackOptions::new().level(rnc::Level::Fast);
    rnc::pack(&payloads::text(seed as u64, 300 + seed % 200), &options).unwrap()
}

fn folder_of(files: usize, header: &[u8]) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("game")).unwrap();
    (0..files).for_each(|nth| {
        fs::write(folder.path().join(format!("game/{nth}.DAT")), [header, &stream(nth)].concat()).unwrap()
    });
    folder
}

fn extract(files: usize) -> Job {
    (folder_of(files, b"HEAD"), "extract game -o out".into())
}

fn build_from_source(files: usize) -> Job {
    let folder = folder_of(files, b"");
    run(&mut command(RNC, &folder, "extract game -o work"));
    fs::remove_dir_all(folder.path().join("work/originals")).unwrap();
    (folder, "build work --source game -n".into())
}

/// A mod that changes each of many equal files, and a dump in which they have other names.
fn apply_to_twins(files: usize) -> Job {
    let folder = TempDir::new().unwrap();
    let write_all = |start: &str, end: &str, bytes: &[u8]| {
        fs::create_dir_all(folder.path().join(start)).unwrap();
        (0..files)
            .for_each(|nth| fs::write(folder.path().join(format!("{start}/{nth}{end}")), bytes).unwrap());
    };
    write_all("game", ".DAT", &stream(1));
    write_all("dump", ".BIN", &stream(1));
    run(&mut command(RNC, &folder, "extract game -o work"));
    write_all("work/files", ".DAT", &payloads::text(2, 300));
    run(&mut command(RNC, &folder, "build work --mod mod.zip"));
    (folder, "apply mod.zip dump -o out".into())
}

/// A table, streams with other bytes between them, and free space. Every tenth stream grows.
fn relocate(streams: usize) -> Job {
    let folder = TempDir::new().unwrap();
    let mut rom = vec![0x4E; 64 + 4 * streams];
    let mut places = Vec::new();
    for nth in 0..streams {
        let address = rom.len() as u32;
        rom[32 + 4 * nth..][..4].copy_from_slice(&address.to_be_bytes());
        rom.extend([stream(nth), vec![0x4E; 10]].concat());
        rom.resize(rom.len().next_multiple_of(2), 0x4E);
        places.push(address);
    }
    let end = rom.len();
    rom.resize(2 * end, 0xFF);
    fs::write(folder.path().join("rom"), rom).unwrap();
    run(&mut command(RNC, &folder, "extract rom -o work"));
    for place in places.into_iter().step_by(10) {
        fs::write(
            folder.path().join(format!("work/files/{place:08x}.bin")),
            payloads::text(place.into(), 900),
        )
        .unwrap();
    }
    (folder, format!("build work -n --relocate --free {end}-{}", 2 * end))
}

pub fn growth() {
    type Maker = fn(usize) -> Job;

    let jobs: [(_, Maker, usize); 4] = [
        ("extract", extract, 2000),
        ("build --source", build_from_source, 2000),
        ("build --relocate", relocate, 2000),
        ("apply", apply_to_twins, 500),
    ];
    table_head(&["Job", "Streams", "s", "With ten times as many, s", "Ratio"]);
    for (name, make, count) in jobs {
        let [small, large] = in_turns(5, [count, 10 * count].map(make), |(folder, arguments)| {
            let _ = fs::remove_dir_all(folder.path().join("out"));
            seconds(|| run(&mut command(RNC, folder, arguments)))
        });
        println!(
            "| {name} | {count} | {:.2} | {:.2} | {} |",
            small.median(),
            large.median(),
            large.over(&small)
        );
    }
}

/// It needs `genisoimage` and `zip`.
pub fn zipped_cd() {
    let folder = folder_of(2000, b"");
    for nth in 0..14 {
        fs::write(folder.path().join(format!("game/FILM{nth}")), payloads::noise(nth, 50_000_000, 200))
            .unwrap();
    }
    run(&mut command("genisoimage", &folder, "-o cd.iso game"));
    run(&mut command("zip", &folder, "-1 cd.zip cd.iso"));
    let size = folder.path().join("cd.iso").metadata().unwrap().len() as f64;
    table_head(&["Job", "Memory, against the CD"]);
    for arguments in ["scan cd.zip", "extract cd.zip -o work"] {
        println!(
            "| {arguments} | {:.2} x |",
            peak_bytes(&folder, arguments).expect("GNU time is installed") / size
        );
    }
}
