//! Jobs on whole games: how they grow with their input, and what archives and converting add.

use crate::peer::{self, run};
use crate::process::{RNC, command, peak_bytes};
use crate::{best_of, payloads, table_head};
use std::fs;
use tempfile::TempDir;

fn stream(seed: usize) -> Vec<u8> {
    let options = rnc::PackOptions::new().level(rnc::Level::Fast);
    rnc::pack(&payloads::text(seed as u64, 300 + seed % 200), &options).unwrap()
}

/// The best of three runs. `{}` in the arguments becomes a new name for each.
fn seconds(folder: &TempDir, arguments: &str) -> f64 {
    let mut runs = 0..;
    best_of(3, || {
        run(&mut command(RNC, folder, &arguments.replace("{}", &format!("out{}", runs.next().unwrap()))))
    })
}

fn folder_of(files: usize, header: &[u8]) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("game")).unwrap();
    (0..files).for_each(|nth| {
        fs::write(folder.path().join(format!("game/{nth}.DAT")), [header, &stream(nth)].concat()).unwrap()
    });
    folder
}

fn extract(files: usize) -> f64 {
    seconds(&folder_of(files, b"HEAD"), "extract game -o {}")
}

fn build_from_source(files: usize) -> f64 {
    let folder = folder_of(files, b"");
    run(&mut command(RNC, &folder, "extract game -o work"));
    fs::remove_dir_all(folder.path().join("work/originals")).unwrap();
    seconds(&folder, "build work --source game -n")
}

/// A table, streams with other bytes between them, and free space. Every tenth stream grows.
fn relocate(streams: usize) -> f64 {
    let (folder, mut rom, mut places) = (TempDir::new().unwrap(), vec![0x4E; 64 + 4 * streams], Vec::new());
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
    seconds(&folder, &format!("build work -n --relocate --free {end}-{}", 2 * end))
}

pub fn growth() {
    type Job = fn(usize) -> f64;
    let jobs: [(_, Job); 3] =
        [("extract", extract), ("build --source", build_from_source), ("build --relocate", relocate)];
    table_head(&["Job", "2,000 streams, s", "20,000 streams, s", "Ratio"]);
    for (name, job) in jobs {
        let [small, large] = [2000, 20_000].map(job);
        println!("| {name} | {small:.2} | {large:.2} | {:.1} x |", large / small);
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

pub fn convert() {
    let Some(image) = peer::path("RNC_IMAGE") else { return };
    let [plain, converting] = ["", " --convert"].map(|flag| {
        let folder = TempDir::new().unwrap();
        for name in ["sky.dsk", "sky.dnr"] {
            fs::copy(image.with_file_name(name), folder.path().join(name)).unwrap();
        }
        seconds(&folder, &format!("extract sky.dsk -o {{}}{flag}"))
    });
    table_head(&["extract, s", "extract --convert, s", "Ratio"]);
    println!("| {plain:.2} | {converting:.2} | {:.1} x |", converting / plain);
}
