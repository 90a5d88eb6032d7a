//! The two searches, for pictures and for pointers: their processor time, and how that grows with the game.

use crate::peer::{self, run};
use crate::process::{RNC, command};
use crate::table_head;
use crate::timing::in_turns;
use crate::{payloads, shared};
use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// It needs bash. Whatever the line writes to `out` is removed again.
fn processor_seconds(folder: &TempDir, line: &str) -> f64 {
    let script = format!("TIMEFORMAT='%3U %3S'; time {{ {line}; }} >/dev/null 2>&1 && rm -rf out");
    let output =
        Command::new("bash").args(["-c", &script]).env("RNC", RNC).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{line}: {output:?}");
    String::from_utf8_lossy(&output.stderr).split_whitespace().map(|time| time.parse::<f64>().unwrap()).sum()
}

pub fn compare(job: &str, folder: &TempDir, lines: [&str; 2]) {
    let [own, yardstick] = in_turns(7, lines, |line| processor_seconds(folder, line));
    println!("| {job} | {own:.3} | {yardstick:.3} | {:.2} |", own.over(&yardstick));
}

fn pictures() {
    let Some(image) = peer::path("RNC_IMAGE") else { return };
    let folder = TempDir::new().unwrap();
    let lines = ["\"$RNC\" extract sky.dsk -o out --convert", "\"$RNC\" extract sky.dsk -o out"];
    fs::copy(&image, folder.path().join("sky.dsk")).unwrap();
    compare("--convert of sky.dsk alone, against extract", &folder, lines);
    fs::copy(image.with_file_name("sky.dnr"), folder.path().join("sky.dnr")).unwrap();
    compare("The same with sky.dnr, and so with its profile", &folder, lines);
}

/// Makes a stream of the ROM `name` too long for its place, and returns the line that builds it.
fn with_an_edit(folder: &TempDir, name: &str) -> String {
    run(&mut command(RNC, folder, &format!("extract {name} -o {name}.work")));
    let path = folder.path().join(format!("{name}.work/files/0000e027.bin"));
    fs::write(&path, [fs::read(&path).unwrap(), payloads::noise(1, 600, 256)].concat()).unwrap();
    format!("\"$RNC\" build {name}.work --relocate --free 0x60000-0x100000 -o out")
}

fn pointers() {
    let Some(rom) = peer::path("RNC_ROM") else { return };
    let folder = TempDir::new().unwrap();
    fs::copy(rom, folder.path().join("rom")).unwrap();
    compare(
        "--relocate of one edit in a ROM, against gzip",
        &folder,
        [&with_an_edit(&folder, "rom"), "gzip -c rom"],
    );
}

/// Steel Sky's streams in the folder `all`, and every tenth of them in `tenth`.
pub fn sky_folders() -> Option<TempDir> {
    let rows = shared::rows("steel-sky")?;
    let folder = TempDir::new().unwrap();
    for (name, step) in [("all", 1), ("tenth", 10)] {
        fs::create_dir(folder.path().join(name)).unwrap();
        for (nth, row) in rows.iter().enumerate().step_by(step) {
            fs::write(folder.path().join(format!("{name}/{nth}")), row.read()).unwrap();
        }
    }
    Some(folder)
}

fn more_pictures() {
    let Some(folder) = sky_folders() else { return };
    let lines = ["\"$RNC\" extract all -o out --convert", "\"$RNC\" extract tenth -o out --convert"];
    compare("--convert of steel-sky, against a tenth of it", &folder, lines);
}

/// A ROM of `megabytes` of code, with a table and 100 streams in each.
fn made_up_rom(folder: &TempDir, megabytes: usize) -> String {
    let name = format!("{megabytes}.md");
    let mut rom = payloads::noise(1, megabytes * 950_000, 256);
    rom[0x100..0x110].copy_from_slice(b"SEGA MEGA DRIVE ");
    let mut last = 0;
    for nth in 0..100 * megabytes {
        last = rom.len();
        rom[0x400 + 4 * nth..][..4].copy_from_slice(&(last as u32).to_be_bytes());
        rom.extend(crate::games::stream(nth));
        rom.resize(rom.len().next_multiple_of(2) + 10, 0x4E);
    }
    let free = rom.len();
    rom.resize(free + 9000, 0xFF);
    fs::write(folder.path().join(&name), rom).unwrap();
    run(&mut command(RNC, folder, &format!("extract {name} -o {name}.work")));
    fs::write(folder.path().join(format!("{name}.work/files/{last:08x}.bin")), payloads::text(1, 3000))
        .unwrap();
    format!("\"$RNC\" build {name}.work --relocate --free {}-{} -o out", free + 1000, free + 9000)
}

pub fn all() {
    table_head(&["Job", "s", "Its yardstick, s", "Ratio"]);
    pictures();
    pointers();
    more_pictures();
    let folder = TempDir::new().unwrap();
    let [large, small] = [10, 1].map(|megabytes| made_up_rom(&folder, megabytes));
    compare("--relocate in a ROM of 10 MB, against one of 1 MB", &folder, [&large, &small]);
}
