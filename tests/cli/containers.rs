//! Games as people download them. Other people's tools make each container, and read what we build.

use crate::common::payloads::{noise, text};
use crate::common::peers::installed;
use crate::common::shared_path;
use crate::media::{fat_disk, files};
use crate::sandbox::{Sandbox, edited, rom, shipped, tree, words};
use rnc::PackOptions;
use rnc::game::Memory;

fn folder() -> Sandbox {
    let stream = shipped(&words(), PackOptions::new());
    Sandbox::with(&[
        ("Game/data/A.DAT", &stream),
        ("Game/data/B.DAT", &stream),
        ("Game/readme", &text(2, 4000)),
    ])
}

#[test]
fn a_zip_keeps_its_other_members_their_order_and_their_dates() {
    if !installed("zip", "-h") {
        return;
    }
    let dir = folder();
    dir.tool("touch -d 1993-06-06 Game/readme Game/data/A.DAT Game/data/B.DAT");
    dir.tool("zip -9 game.zip Game/readme Game/data Game/data/B.DAT Game/data/A.DAT");
    dir.ok("extract game.zip -o work").says("zip archive");
    dir.ok("build work -o same.zip");
    dir.assert_has("same.zip", &dir.read("game.zip"));
    dir.write("work/files/Game/data/A.DAT", edited());
    dir.write("work/files/Game/data/C.DAT", "new");
    dir.ok("build work --new-files -o out.zip --patch mod.zip");
    let [old, new] = ["game.zip", "out.zip"].map(|zip| {
        dir.tool(&format!("unzip -v {zip}"))
            .lines()
            .skip(3)
            .map(|line| line.replace("Defl:X", "Defl:N"))
            .collect::<Vec<_>>()
    });
    assert!(
        old[..3] == new[..3] && new[3].contains("1993-06-06") && new[4].ends_with("C.DAT"),
        "{old:#?}{new:#?}"
    );
    assert!(rnc::unpack(&dir.tool_bytes("unzip -p out.zip Game/data/A.DAT")).unwrap() == edited());
    dir.ok("apply mod.zip game.zip -o patched.zip");
    dir.assert_has("patched.zip", &dir.read("out.zip"));
    dir.ok("build work -o plain/");
    dir.assert_has("plain/Game/readme", &text(2, 4000));
    dir.refuses("build work -o game.adf").says("several files");

    dir.write("spanned.zip", [b"PK00", &dir.read("game.zip")[..]].concat());
    dir.ok("verify spanned.zip").says("2 streams");
    dir.write("setup.exe", [b"MZ", &noise(1, 999, 256)[..], &dir.read("game.zip")].concat());
    dir.refuses("extract setup.exe -o x").says("self-extracting");
}

#[test]
fn a_zipped_rom_takes_what_a_bare_one_does() {
    let (dir, zip) = (Sandbox::with(&[("rom.md", &rom()), ("new", &edited())]), Memory::new());
    zip.insert("Game (USA).md", rom());
    zip.insert("info.txt", "dumped");
    dir.write("rom.zip", zip.to_zip().unwrap());
    dir.ok("replace rom.md new --offset 0x1000 --fix-checksum auto -o expected");
    dir.ok("replace rom.zip new --offset 0x1000 --fix-checksum auto -o replaced.md");
    dir.assert_has("replaced.md", &dir.read("expected"));
    dir.ok("extract rom.zip -o work");
    dir.write("work/files/Game (USA).md.streams/00001000.bin", edited());
    dir.ok("build work --fix-checksum auto -o out.md --patch mod.bps");
    dir.assert_has("out.md", &dir.read("expected"));
    for source in ["rom.md", "rom.zip"] {
        dir.ok(&format!("apply mod.bps {source} -f -o patched.md"));
        dir.assert_has("patched.md", &dir.read("expected"));
    }
}

#[test]
fn lha_and_7z_become_a_folder_or_a_zip() {
    for (make, archive) in [("jlha a game.lha Game", "game.lha"), ("7zz a game.7z Game", "game.7z")] {
        if !installed(make.split(' ').next().unwrap(), "--help") {
            continue;
        }
        let dir = folder();
        dir.tool(make);
        dir.ok(&format!("extract {archive} -o work"));
        dir.ok("build work -o same");
        assert!(tree(&dir.path("same/Game")) == tree(&dir.path("Game")));
        dir.write("work/files/Game/data/A.DAT", edited());
        dir.ok("build work -o out.zip");
        assert!(rnc::unpack(&dir.tool_bytes("unzip -p out.zip Game/data/A.DAT")).unwrap() == edited());
        dir.refuses(&format!("build work -o new-{archive}")).says("a folder or a .zip");
    }
}

#[test]
fn an_output_is_what_its_name_says() {
    let Some(disk) = shared_path("meetball/MeetBall.adf").filter(|_| installed("gzip", "--version")) else {
        return;
    };
    let dir = Sandbox::with(&[("game.adf", &std::fs::read(disk).unwrap())]);
    dir.write("game.adz", [dir.tool_bytes("gzip -c game.adf"), vec![0x1A; 40]].concat());
    for source in ["game.adf", "game.adz"] {
        dir.ok(&format!("verify {source}")).says("6 streams");
        dir.ok(&format!("extract {source} --by-name -f -o work"));
        dir.write("work/files/Resource/Title.RNC", words());
        ["out.adf", "out.adz", "out.zip"]
            .into_iter()
            .for_each(|name| drop(dir.ok(&format!("build work -f -o {name}"))));
        dir.assert_has("out.adf", &dir.tool_bytes("gzip -dc -S .adz out.adz"));
        dir.assert_has("out.adf", &dir.tool_bytes("unzip -p out.zip game.adf"));
        dir.refuses("build work -o out.dms").says("does not write");
        dir.refuses("build work -o out.msa").says("Atari ST");
    }
    dir.write("disks/1.adz", dir.read("game.adz"));
    dir.write("disks/2.zip", dir.read("out.zip"));
    dir.ok("extract disks --by-name -o both");
    dir.write("both/files/1.adz.streams/Resource/Title.RNC", words());
    dir.ok("build both -o built");
    dir.assert_has("out.adf", &dir.tool_bytes("gzip -dc -S .adz built/1.adz"));
    dir.assert_has("both/files/2.zip.streams/game.adf.streams/Resource/Title.RNC", &words());
}

#[test]
fn an_msa_is_what_hmsa_reads_and_writes() {
    let Some((dir, _)) = files().filter(|_| installed("mcopy", "-V") && installed("hmsa", "--help")) else {
        return;
    };
    fat_disk(&dir);
    dir.write("game.st", dir.read("game.img"));
    // It exits with a status of its own even when it succeeds.
    let convert =
        |name| std::process::Command::new("hmsa").arg(name).current_dir(dir.path("")).output().unwrap();
    convert("game.st");
    dir.ok("extract game.msa --by-name -o work");
    dir.write("work/files/F0.DAT", words());
    dir.ok("build work -o out.msa");
    dir.ok("build work -o bare.st");
    convert("out.msa");
    dir.assert_has("out.st", &dir.read("bare.st"));
    assert!(rnc::unpack(&dir.tool_bytes("mcopy -i out.st ::F0.DAT -")).unwrap() == words());
}

#[test]
fn a_bomb_is_refused_and_no_name_leads_outside() {
    let (dir, zip) = (Sandbox::new(), Memory::new());
    let mut zeros = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut zeros, &vec![0; 16 << 20]).unwrap();
    dir.write("bomb.gz", zeros.finish().unwrap().repeat(65));
    dir.refuses("extract bomb.gz -o work").says("limit of 1 GiB");
    zip.insert("../../up.dat", shipped(&words(), PackOptions::new()));
    zip.insert("/top", "text");
    dir.write("evil.zip", zip.to_zip().unwrap());
    dir.ok("extract evil.zip -o deep/work");
    dir.assert_has("deep/work/files/.._/.._/up.dat", &words());
    dir.refuses("build deep/work -o deep/out/").says("would lead outside");
}

#[test]
fn a_folder_is_read_with_the_media_that_its_manifest_names() {
    let dir = Sandbox::with(&[("a", &shipped(&words(), PackOptions::new()))]);
    // To a release without this row, a CD with such sectors was plain bytes.
    let sector = |data: &[u8]| [&[0; 8][..], data, &vec![0; 2328 - data.len()]].concat();
    dir.write("cd", [sector(&dir.read("a")).repeat(16), sector(b"\x01CD001")].concat());
    dir.ok("scan cd").says("raw CD");
    dir.ok("extract cd --flat -o work");
    dir.edit_json("work/rnc-manifest.json", |manifest| {
        (manifest["flat"], manifest["version"]) = (false.into(), 2.into())
    });
    dir.write("work/files/00000008.bin", edited());
    dir.ok("build work -o out");
    assert!(dir.read("out")[2048..] == dir.read("cd")[2048..]);
}

#[test]
fn bare_streams_are_assets_once_they_are_listed() {
    let stream = shipped(&words(), PackOptions::new().method(rnc::Method::Two).format(rnc::Format::Bare));
    let dir = Sandbox::with(&[("rom", &[noise(1, 0x200, 256), stream, noise(2, 99, 256)].concat())]);
    dir.refuses("extract rom -o work").says("found no stream");
    dir.write("work/rnc.toml", "[[stream]]\nat = [0x200]\n");
    dir.ok("extract rom -o work");
    dir.assert_has("work/files/00000200.bin", &words());
    dir.write("work/files/00000200.bin", edited());
    dir.ok("build work -o out");
    dir.ok("unpack out --offset 0x200 --format bare -o back");
    dir.assert_has("back", &edited());
}
