//! The command line, as whole processes.

use crate::peer::{self, run};
use crate::{best_of, shared, table_head};
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

pub const RNC: &str = env!("CARGO_BIN_EXE_rnc");

pub fn command(program: impl AsRef<Path>, folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder).args(arguments.split(' '));
    command
}

pub fn threads() {
    /// The size of the one large file, and of the sample for the slowest level.
    const LARGE: usize = 4 << 20;

    let Some(rows) = shared::rows("steel-sky") else { return println!("(The set steel-sky is not here.)") };
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("folder")).unwrap();
    let mut all = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let payload = rnc::unpack(&row.read()).unwrap();
        fs::write(folder.path().join(format!("folder/{index}")), &payload).unwrap();
        all.extend(payload);
    }
    fs::write(folder.path().join("large"), &all[..LARGE]).unwrap();

    table_head(&["Job", "1 thread, s", "2 threads, s", "Ratio"]);
    let jobs = [
        ("a folder, normal", "-r folder", 3),
        ("4 MiB, normal", "large", 5),
        ("4 MiB, max", "large -l max", 2),
    ];
    for (job, arguments, passes) in jobs {
        let [one, two] = [1, 2].map(|threads| {
            best_of(passes, || {
                let output = TempDir::new_in(&folder).unwrap().keep();
                run(command(RNC, &folder, &format!("pack -j {threads} {arguments} -o")).arg(output));
            })
        });
        println!("| {job} | {one:.2} | {two:.2} | {:.2} x |", one / two);
    }
}

pub fn start_up() {
    const RUNS: usize = 200;

    let Some(rows) = shared::rows("steel-sky") else { return println!("(The set steel-sky is not here.)") };
    let from_14_kb = |stream: &Vec<u8>| rnc::Header::parse(stream).unwrap().payload_len.abs_diff(14_000);
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("in"), rows.iter().map(shared::Row::read).min_by_key(from_14_kb).unwrap())
        .unwrap();
    let programs = [
        Some(("rnc", RNC.into(), "unpack in -o out")),
        peer::path("RNC_C_PROPACK").map(|path| ("C ProPack", path, "u in out")),
    ];
    table_head(&["Unpacking 14 KB", "ms"]);
    for (name, program, arguments) in programs.into_iter().flatten() {
        let once = |_| {
            run(&mut command(&program, &folder, arguments));
            fs::remove_file(folder.path().join("out")).unwrap();
        };
        println!("| {name} | {:.2} |", 1e3 * best_of(5, || (0..RUNS).for_each(once)) / RUNS as f64);
    }
}

/// The most memory that a command held, as GNU time reports it.
pub fn peak_bytes(folder: &TempDir, arguments: &str) -> Option<f64> {
    let output = Command::new("time")
        .args(["-f", "%M", RNC, "-q"])
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .ok()?;
    assert!(output.status.success(), "{output:?}");
    Some(1024.0 * String::from_utf8_lossy(&output.stderr).trim().parse::<f64>().ok()?)
}

pub fn image() {
    let Some(image) = peer::path("RNC_IMAGE") else { return };
    let c_propack = peer::path("RNC_C_PROPACK");
    let folder = TempDir::new().unwrap();
    let size = fs::copy(image, folder.path().join("image")).unwrap() as f64;
    table_head(&["Job", "Result"]);
    let own = best_of(5, || run(&mut command(RNC, &folder, "scan image")));
    println!("| scan | {own:.2} s |");
    if let Some(program) = c_propack {
        let peer = best_of(3, || run(&mut command(&program, &folder, "s image")));
        println!("| the C ProPack's search | {peer:.2} s, {:.1} x as long |", peer / own);
    }
    let jobs = [
        ("extract", "extract image -o work"),
        ("build", "build work -o same"),
        ("build --repack", "build work --repack -o new"),
    ];
    for (job, arguments) in jobs {
        let peak =
            peak_bytes(&folder, arguments).map(|bytes| format!("{:.2} x the image in memory", bytes / size));
        println!("| {job} | {} |", peak.unwrap_or("GNU time is not installed".into()));
    }
}
