//! The command line, as whole processes.

use crate::peer::{self, run};
use crate::timing::{in_turns, seconds};
use crate::{shared, table_head};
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
    let jobs =
        [("a folder, normal", "-r folder"), ("4 MiB, normal", "large"), ("4 MiB, max", "large -l max")];
    for (job, arguments) in jobs {
        let [one, two] = in_turns(3, [1, 2], |threads| {
            let output = TempDir::new_in(&folder).unwrap().keep();
            seconds(|| run(command(RNC, &folder, &format!("pack -j {threads} {arguments} -o")).arg(output)))
        });
        println!("| {job} | {:.2} | {:.2} | {} |", one.median(), two.median(), one.over(&two));
    }
}

/// The times of `rnc` and of the C ProPack for these lines, with a process for each.
fn side_by_side(job: &str, peer: &Path, folder: &TempDir, lines: &[String]) {
    let [own, peer] = in_turns(15, [RNC.as_ref(), peer], |program| {
        fs::create_dir(folder.path().join("out")).unwrap();
        let all = seconds(|| lines.iter().for_each(|line| run(&mut command(program, folder, line))));
        fs::remove_dir_all(folder.path().join("out")).unwrap();
        1e3 * all / lines.len() as f64
    });
    println!("| {job} | {:.2} | {:.2} | {:.2} |", own.median(), peer.median(), own.over(&peer));
}

pub fn start_up() {
    const RUNS: usize = 100;

    let Some(rows) = shared::rows("steel-sky") else { return println!("(The set steel-sky is not here.)") };
    let (Some(peer), assets) = (peer::path("RNC_C_PROPACK"), peer::path("RNC_ASSETS")) else { return };
    let folder = TempDir::new().unwrap();
    let nearest = |len: usize| {
        let distance = |stream: &Vec<u8>| rnc::Header::parse(stream).unwrap().payload_len.abs_diff(len);
        rows.iter().map(shared::Row::read).min_by_key(distance).unwrap()
    };
    fs::write(folder.path().join("plain"), rnc::unpack(&nearest(1000)).unwrap()).unwrap();
    fs::write(folder.path().join("packed"), nearest(25_000)).unwrap();
    table_head(&["Job", "rnc, ms a file", "C ProPack, ms a file", "Ratio"]);
    for (job, start) in [("Pack 1 KB", "p plain"), ("Unpack 25 KB", "u packed")] {
        side_by_side(job, &peer, &folder, &Vec::from_iter((0..RUNS).map(|nth| format!("{start} out/{nth}"))));
    }
    let Some(assets) = assets else { return };
    let line = |(nth, entry): (usize, std::io::Result<fs::DirEntry>)| {
        fs::copy(entry.unwrap().path(), folder.path().join(nth.to_string())).unwrap();
        format!("p {nth} out/{nth} -m=2")
    };
    let lines = Vec::from_iter(fs::read_dir(assets).unwrap().enumerate().map(line));
    side_by_side(&format!("Pack {} assets in method 2", lines.len()), &peer, &folder, &lines);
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
    if let Some(program) = c_propack {
        let jobs = [(RNC.as_ref(), "scan image"), (program.as_path(), "s image")];
        let [own, peer] =
            in_turns(5, jobs, |(program, line)| seconds(|| run(&mut command(program, &folder, line))));
        println!("| scan | {} x the speed of the C ProPack |", peer.over(&own));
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
