//! Archives keep what they were given, and one that cannot be opened says what to do.

use crate::common::payloads::{Random, noise, text};
use crate::common::peers::installed;
use crate::sandbox::{Sandbox, edited, shipped, words};
use rnc::PackOptions;
use rnc::game::{self, Game, Memory, ReadOptions};

fn stream() -> Vec<u8> {
    shipped(&words(), PackOptions::new())
}

fn zip_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let zip = Memory::new();
    files.iter().for_each(|(name, bytes)| zip.insert(name, *bytes));
    zip.to_zip().unwrap()
}

fn count(bytes: &[u8], sought: &[u8]) -> usize {
    bytes.windows(sought.len()).filter(|window| *window == sought).count()
}

#[test]
fn an_edited_member_keeps_the_bytes_of_its_name_and_a_torrent_zip_loses_its_comment() {
    let mut zip = zip_of(&[("GRUEN.DAT", &stream())]);
    while let Some(at) = zip.windows(5).position(|window| window == b"GRUEN") {
        zip[at + 2] = 0x9A;
    }
    zip.truncate(zip.len() - 2);
    zip.extend(b"\x16\0TORRENTZIPPED-12345678");
    let dir = Sandbox::with(&[("game.zip", &zip)]);
    dir.ok("extract game.zip -o work");
    dir.write("work/files/GRÜEN.DAT", edited());
    dir.ok("build work -o out.zip");
    assert_eq!([&b"GR\x9AEN.DAT"[..], b"TORRENT"].map(|name| count(&dir.read("out.zip"), name)), [2, 0]);
}

/// A stored member with a header of level 0.
fn lha_member(name: &[u8], bytes: &[u8]) -> Vec<u8> {
    let len = (bytes.len() as u32).to_le_bytes();
    let crc = bytes
        .iter()
        .fold(0, |crc, &byte| (0..8).fold(crc ^ u16::from(byte), |crc, _| crc >> 1 ^ (0xA001 * (crc & 1))));
    let header = [&b"-lh0-"[..], &len, &len, &[0; 6], &[name.len() as u8], name, &crc.to_le_bytes()].concat();
    let sum = header.iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte));
    [&[header.len() as u8, sum][..], &header, bytes].concat()
}

#[test]
fn an_amigas_lha_keeps_its_accents_and_its_empty_folders() {
    let members = [lha_member(b"Fran\xE7ais\0A comment", &stream()), lha_member(b"Saves\\", b""), vec![0]];
    let dir = Sandbox::with(&[("game.lha", &members.concat())]);
    dir.ok("extract game.lha -o work");
    dir.ok("build work -o out");
    dir.assert_has("out/Français", &stream());
    assert!(dir.path("out/Saves").is_dir());
}

#[test]
fn names_that_differ_only_in_case_are_not_written_as_a_folder() {
    let dir = Sandbox::with(&[("game.zip", &zip_of(&[("A.DAT", &stream()), ("a.dat", b"other")]))]);
    dir.ok("extract game.zip -o work");
    dir.refuses("build work -o out/").says("one file on Windows");
    dir.ok("build work -o out.zip");
}

#[test]
fn each_method_opens_and_a_password_or_a_cut_is_named() {
    if !installed("7zz", "--help") {
        return;
    }
    let dir = Sandbox::with(&[("A.DAT", &[stream(), text(2, 9000)].concat())]);
    let zips = ["Deflate64", "BZip2", "LZMA", "PPMd"].map(|method| format!("-mm={method} {method}.zip"));
    let others =
        ["LZMA", "LZMA2", "BZip2", "PPMd", "Deflate"].map(|method| format!("-m0={method} {method}.7z"));
    for arguments in zips.iter().chain(&others) {
        dir.tool(&format!("7zz a {arguments} A.DAT"));
        dir.ok(&format!("verify {}", arguments.split(' ').nth(1).unwrap())).says("1 stream");
    }
    for name in ["locked.zip", "locked.7z"] {
        dir.tool(&format!("7zz a -psecret {name} A.DAT"));
        dir.refuses(&format!("extract {name} -o work")).says("password");
    }
    for name in ["LZMA.zip", "LZMA.7z"] {
        dir.write("cut", &dir.read(name)[..500]);
        dir.refuses("extract cut -o work").says("get a whole copy");
    }
}

#[test]
fn no_byte_in_a_7z_header_causes_a_panic() {
    if !installed("7zz", "--help") {
        return;
    }
    let dir = Sandbox::with(&[("A.DAT", &stream()), ("B.DAT", b"b"), ("empty", b"")]);
    dir.tool("7zz a -mhc=off game.7z A.DAT B.DAT empty");
    let sound = dir.read("game.7z");
    let header = 32 + u64::from_le_bytes(sound[12..20].try_into().unwrap()) as usize;
    let mut random = Random(1);
    let mut refused = 0;
    for _ in 0..1200 {
        let mut archive = sound.clone();
        archive[header + random.below(sound.len() - header)] = random.below(256) as u8;
        let sum = crc32fast::hash(&archive[header..]);
        archive[28..32].copy_from_slice(&sum.to_le_bytes());
        let sum = crc32fast::hash(&archive[12..32]);
        archive[8..12].copy_from_slice(&sum.to_le_bytes());
        let files = Memory::new();
        files.insert("game.7z", archive);
        let outcome =
            game::extract(Game::Image(&files, "game.7z".as_ref()), &Memory::new(), &ReadOptions::default());
        refused += usize::from(outcome.is_err());
    }
    assert!((100..1200).contains(&refused), "{refused}");
}

#[test]
fn another_packers_file_is_named() {
    for (signature, name) in [(b"PP20", "PowerPacker"), (b"IMP!", "Imploder")] {
        let dir = Sandbox::with(&[("file", &[&signature[..], &noise(1, 500, 256)].concat())]);
        dir.refuses("unpack file -o out").says(name);
        dir.refuses("extract file -o work").says(name);
    }
}

const TRACK: usize = 11 * 512;

/// One of Sensible Software's disks, whose only file lies in every second sector from track 3 on.
fn sensible_disk(file: &[u8]) -> Vec<u8> {
    let mut disk = vec![0; 160 * TRACK];
    let directory = 2 * TRACK;
    disk[directory..][..10].copy_from_slice(b"Sensi disk");
    disk[directory + 27] = 1;
    disk[directory + 32..][..25].copy_from_slice(b"the_map_of_the_jungle.rnc");
    disk[directory + 60..][..4].copy_from_slice(&(file.len() as u32).to_be_bytes());
    let mut link = directory + 58;
    for (data, sector) in file.chunks(510).zip((33..).step_by(2)) {
        disk[link..][..2].copy_from_slice(&[(sector / 11) as u8, (sector % 11) as u8]);
        disk[sector * 512..][..data.len()].copy_from_slice(data);
        link = sector * 512 + 510;
    }
    disk
}

#[test]
fn a_file_grows_on_a_disk_of_sensible_software() {
    let swapped = |disk: Vec<u8>| {
        disk.chunks(2 * TRACK).flat_map(|both| [&both[TRACK..], &both[..TRACK]].concat()).collect()
    };
    grow_on_sensible_disk(&|disk| disk);
    grow_on_sensible_disk(&swapped);
}

/// `sides` puts the tracks in the image's order, and back.
fn grow_on_sensible_disk(sides: &dyn Fn(Vec<u8>) -> Vec<u8>) {
    let dir = Sandbox::with(&[("game.adf", &sides(sensible_disk(&stream())))]);
    dir.ok("extract game.adf --by-name -o work").says("Sensible Software disk");
    let longer = noise(1, 9000, 64);
    dir.write("work/files/the_map_of_the_jungle.rnc", &longer);
    dir.ok("build work -o out.adf");
    let disk = sides(dir.read("out.adf"));
    let mut link = 2 * TRACK + 58;
    let len = u32::from_be_bytes(disk[link + 2..][..4].try_into().unwrap()) as usize;
    let mut file = Vec::new();
    while file.len() < len {
        let sector = usize::from(disk[link]) * TRACK + usize::from(disk[link + 1]) * 512;
        file.extend(&disk[sector..][..510]);
        link = sector + 510;
    }
    assert!(rnc::unpack(&file[..len]).unwrap() == longer);
}
