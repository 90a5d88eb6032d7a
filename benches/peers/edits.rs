//! The jobs that follow each save in an extract folder: their processor time, and how that grows with the game.

use crate::peer::{self, run};
use crate::process::{RNC, command};
use crate::searches::{compare, sky_folders};
use crate::table_head;
use std::fs;
use std::path::Path;
use tempfile::TempDir;

/// The rule that is changed, which makes one asset bytes or leaves it alone.
const RULE: &str = "[[asset]]\npath = \"NAME\"\nkind = \"bytes\"\n";

/// Extracts `game` into `work`, and repaints the first large picture there. It gives the jobs to time.
fn repainted(folder: &TempDir, game: &str, work: &str) -> [(&'static str, String); 4] {
    run(&mut command(RNC, folder, &format!("extract {game} -o {work} --convert")));
    let work_path = folder.path().join(work);
    let files = walkdir::WalkDir::new(work_path.join("assets")).sort_by_file_name().into_iter().flatten();
    let mut pictures = files.map(walkdir::DirEntry::into_path).filter(|path| is_large_picture(path));
    let (edited, ruled) = (pictures.next().unwrap(), pictures.last().unwrap());
    run(command("mogrify", folder, "-region 40x40+100+100 -flop").arg(edited));

    let rules = fs::read_to_string(work_path.join("rnc.toml")).unwrap();
    let name = ruled.strip_prefix(work_path.join("assets")).unwrap().with_extension("");
    fs::write(work_path.with_extension("toml"), rules + &RULE.replace("NAME", name.to_str().unwrap()))
        .unwrap();
    let swap = format!("mv {work}.toml t && mv {work}/rnc.toml {work}.toml && mv t {work}/rnc.toml");
    run(&mut command(RNC, folder, &format!("convert {work}")));
    [
        ("build", format!("\"$RNC\" build {work} -o out")),
        ("status", format!("\"$RNC\" status {work}")),
        ("convert, with no change", format!("\"$RNC\" convert {work}")),
        ("convert, with one rule changed", format!("{swap} && \"$RNC\" convert {work}")),
    ]
}

fn is_large_picture(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "png") && path.metadata().unwrap().len() > 10_000
}

pub fn all() {
    table_head(&["Job", "s", "Its yardstick, s", "Ratio"]);
    if let Some(image) = peer::path("RNC_IMAGE") {
        let folder = TempDir::new().unwrap();
        fs::create_dir(folder.path().join("sky")).unwrap();
        for name in ["sky.dsk", "sky.dnr", "sky.cpt"] {
            fs::copy(image.with_file_name(name), folder.path().join("sky").join(name)).unwrap();
        }
        for (job, line) in repainted(&folder, "sky", "work") {
            compare(&format!("{job}, against extract"), &folder, [&line, "\"$RNC\" extract sky -o out"]);
        }
    }
    let Some(folder) = sky_folders() else { return };
    let [all, tenth] = ["all", "tenth"].map(|game| repainted(&folder, game, &format!("{game}-work")));
    for ((job, all), (_, tenth)) in all.iter().zip(&tenth) {
        compare(&format!("{job}, against a tenth of the files"), &folder, [all, tenth]);
    }
}
