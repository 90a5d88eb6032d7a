//! Disks, CDs and dumps. Other people's tools make each image from real streams, and judge what we build.

use crate::common::payloads::{noise, text};
use crate::common::peers::installed;
use crate::common::shared_rows;
use crate::sandbox::{Sandbox, edited, rom, shipped, words};
use rnc::PackOptions;

/// Streams of Beneath a Steel Sky as `disk/F0.DAT` and so on, and a plain file.
pub fn files() -> Option<(Sandbox, usize)> {
    let rows = shared_rows("steel-sky");
    let dir = Sandbox::with(&[("disk/DOC/READ.ME", b"plain")]);
    let streams: Vec<_> = rows.iter().step_by(40).map(|row| row.read()).collect();
    streams.iter().enumerate().for_each(|(number, stream)| dir.write(format!("disk/F{number}.DAT"), stream));
    (!streams.is_empty()).then_some((dir, streams.len()))
}

/// Checks what must hold for every medium, and builds `output` with `new` in `F0.DAT`.
pub fn edit(dir: &Sandbox, image: &str, medium: &str, streams: usize, new: &[u8], output: &str) {
    let scanned = dir.ok(&format!("scan --json {image}")).says(medium).says("0 failed").json();
    assert_eq!(scanned.len(), streams);
    dir.ok(&format!("verify {image}")).says(&format!("{streams} streams"));
    dir.ok(&format!("extract {image} -o plain")).says("--by-name");
    let first = scanned.iter().find(|found| found["path"] == "F0.DAT").unwrap()["offset"].as_u64().unwrap();
    assert!(dir.path(format!("plain/files/{first:08x}.bin")).exists());
    dir.ok("build plain -o same");
    let data = image.replace(".cue", ".bin");
    dir.assert_has("same", &dir.read(&data));
    assert!(dir.read(&data)[first as usize..].starts_with(b"RNC"));

    dir.ok(&format!("extract {image} --by-name -o work"));
    dir.assert_has("work/files/DOC/READ.ME", b"plain");
    dir.write("work/files/F0.DAT", new);
    dir.write("work/files/DOC/READ.ME", b"edited too");
    dir.ok(&format!("build work -o {output}"));
}

/// `folder` has what an independent tool read from the built image.
pub fn assert_read_back(dir: &Sandbox, folder: &str, streams: usize, new: &[u8]) {
    assert!(rnc::unpack(&dir.read(format!("{folder}/F0.DAT"))).unwrap() == new);
    dir.assert_has(&format!("{folder}/DOC/READ.ME"), b"edited too");
    (1..streams).for_each(|number| {
        dir.assert_has(&format!("{folder}/F{number}.DAT"), &dir.read(format!("disk/F{number}.DAT")))
    });
}

/// Far longer than the stream that it replaces, and than an Amiga file header can list.
pub fn large() -> Vec<u8> {
    noise(1, 120_000, 16)
}

/// Enough to fill a cluster of a folder, and each slot of an Amiga's.
fn new_names() -> impl Iterator<Item = (String, Vec<u8>)> {
    let many = (0..80).map(|number| (format!("DOC/N{number}.TXT"), text(number, 9 * number as usize)));
    many.chain([("NEW/DEEP/LONG.DAT".into(), noise(1, 50_000, 256))])
}

fn new_files(dir: &Sandbox, output: &str) {
    new_names().for_each(|(name, bytes)| dir.write(format!("work/files/{name}"), bytes));
    dir.ok(&format!("build work --new-files -f -o {output}")).says("a new file");
}

fn assert_has_new_files(dir: &Sandbox, folder: &str) {
    new_names().for_each(|(name, bytes)| dir.assert_has(&format!("{folder}/{name}"), &bytes));
}

#[test]
fn amiga_disks() {
    if !installed("xdftool", "--help") {
        return;
    }
    for (system, medium) in [("ofs", "OFS"), ("ffs", "FFS")] {
        let Some((dir, streams)) = files() else { return };
        let writes: String = (0..streams).map(|number| format!(" + write disk/F{number}.DAT")).collect();
        dir.tool(&format!("xdftool game.adf format GAME {system} + write disk/DOC{writes}"));
        edit(&dir, "game.adf", medium, streams, &large(), "out.adf");
        let report = dir.tool("xdfscan -v out.adf");
        assert!(report.contains(" ok ") && !report.contains("ERROR") && !report.contains("WARN"), "{report}");
        dir.tool("xdftool out.adf unpack back");
        assert_read_back(&dir, "back", streams, &large());
        new_files(&dir, "out.adf");
        assert!(!dir.tool("xdfscan -v out.adf").contains("ERROR"));
        dir.tool("xdftool out.adf unpack again");
        assert_has_new_files(&dir, "again");
        dir.write("work/files/F0.DAT", noise(1, 900_000, 256));
        dir.refuses("build work -l fast -f -o out.adf").says("F0.DAT: it does not fit, by");
    }
}

pub fn fat_disk(dir: &Sandbox) {
    dir.tool("mformat -C -f 720 -i game.img ::");
    // A file that is deleted again leaves the others in pieces.
    dir.tool("mcopy -i game.img disk/F1.DAT ::HOLE");
    dir.tool("mcopy -s -i game.img disk/DOC ::");
    dir.tool("mdel -i game.img ::HOLE");
    for file in dir.path("disk").read_dir().unwrap().map(Result::unwrap).filter(|file| file.path().is_file())
    {
        dir.tool(&format!("mcopy -i game.img disk/{} ::", file.file_name().display()));
    }
}

#[test]
fn fat_disks() {
    for is_atari in [false, true] {
        let Some((dir, streams)) =
            files().filter(|_| installed("mcopy", "-V") && installed("fsck.fat", "--help"))
        else {
            return;
        };
        fat_disk(&dir);
        if is_atari {
            let mut disk = dir.read("game.img");
            disk[..11].fill(0);
            disk[510..512].fill(0);
            dir.write("game.img", disk);
        }
        edit(&dir, "game.img", "FAT", streams, &large(), "out.img");
        dir.tool("fsck.fat -n out.img");
        dir.write("back/keep", b"");
        dir.tool("mcopy -s -i out.img ::* back");
        assert_read_back(&dir, "back", streams, &large());
        new_files(&dir, "out.img");
        dir.tool("fsck.fat -n out.img");
        dir.write("again/keep", b"");
        dir.tool("mcopy -s -i out.img ::* again");
        assert_has_new_files(&dir, "again");
    }
}

#[test]
fn data_in_no_file_is_found_and_never_overwritten() {
    let Some((dir, streams)) = files().filter(|_| installed("mcopy", "-V")) else { return };
    fat_disk(&dir);
    let (mut disk, hidden) = (dir.read("game.img"), shipped(&words(), PackOptions::new()));
    let at = disk.iter().rposition(|&byte| byte != 0).unwrap().next_multiple_of(1024) + 2048;
    disk[at..][..hidden.len()].copy_from_slice(&hidden);
    dir.write("game.img", &disk);
    edit(&dir, "game.img", "FAT", streams + 1, &large(), "out.img");
    assert!(dir.read("out.img")[at..].starts_with(&hidden));

    // The first file's first cluster leads to itself.
    disk[512 + 3..512 + 6].copy_from_slice(&[2, 0x30, 0]);
    dir.write("loop.img", disk);
    dir.ok("scan loop.img").says("is damaged").says(&format!("{at:#010x}"));
}

pub fn read_iso(dir: &Sandbox, image: &str, flag: &str, streams: usize) {
    let version = if flag.is_empty() { ";1" } else { "" };
    for name in (0..streams).map(|number| format!("F{number}.DAT")).chain(["DOC/READ.ME".into()]) {
        dir.write(
            format!("back/{name}"),
            dir.tool_bytes(&format!("isoinfo {flag} -i {image} -x /{name}{version}")),
        );
    }
}

#[test]
fn an_iso_has_the_new_length_in_both_directories() {
    let Some((dir, streams)) = files().filter(|_| installed("genisoimage", "-version")) else { return };
    dir.tool("genisoimage -quiet -J -o game.iso disk");
    let new = text(1, 20_000);
    edit(&dir, "game.iso", "ISO 9660", streams, &new, "out.iso");
    for directory in ["", "-J"] {
        read_iso(&dir, "out.iso", directory, streams);
        assert_read_back(&dir, "back", streams, &new);
    }
    dir.write("work/files/F0.DAT", large());
    dir.refuses("build work -l fast -f -o out.iso").says("does not fit, by").says("--relocate");
    dir.ok("build work -l fast --relocate -f -o out.iso").says("moved from sector");
    for directory in ["", "-J"] {
        read_iso(&dir, "out.iso", directory, streams);
        assert_read_back(&dir, "back", streams, &large());
    }
    dir.ok("verify out.iso");
    assert!(
        dir.tool("isoinfo -d -i out.iso")
            .contains(&format!("Volume size is: {}", dir.read("out.iso").len() / 2048))
    );
}

/// The least that `vcdimager` takes for a film.
fn film() -> Vec<u8> {
    let start = b"\0\0\x01\xba\x21\0\x01\0\x01\x80\x1b\x91\0\0\x01\xe0\x09\x02\x0f\0\0\x01\xb3\x16\x01\x20\x83\x02\xce\xe0\xa4";
    [&start[..], &vec![0xAA; 2324 - start.len()]].concat().repeat(160)
}

pub fn video_cd(dir: &Sandbox, folder: &str, streams: usize, name: &str) {
    let files: String =
        (0..streams).map(|number| format!(" --add-file={folder}/F{number}.DAT,F{number}.DAT")).collect();
    dir.write("film.mpg", film());
    dir.tool(&format!("vcdimager -q -t vcd2 --add-dir=DOC --add-file={folder}/DOC/READ.ME,DOC/READ.ME{files} -c {name}.cue -b {name}.bin film.mpg"));
}

#[test]
fn a_raw_cd_has_the_sectors_that_a_mastering_tool_writes() {
    let Some((dir, streams)) = files().filter(|_| installed("vcdimager", "--version")) else { return };
    video_cd(&dir, "disk", streams, "game");
    // It takes as many sectors as the old stream, so both tools lay the disc out alike.
    let mut new = rnc::unpack(&dir.read("disk/F0.DAT")).unwrap();
    new[..6].copy_from_slice(b"EDITED");
    edit(&dir, "game.cue", "raw CD, ISO 9660", streams, &new, "out.cue");
    dir.ok("build work --keep-length -f -o out.cue");
    assert!(String::from_utf8(dir.read("out.cue")).unwrap().starts_with("FILE \"out.bin\""));

    let built = dir.read("out.bin");
    dir.write(
        "out.iso",
        built.chunks(2352).flat_map(|sector| &sector[24..24 + 2048]).copied().collect::<Vec<_>>(),
    );
    read_iso(&dir, "out.iso", "", streams);
    assert_read_back(&dir, "back", streams, &new);
    video_cd(&dir, "back", streams, "theirs");
    // The volume descriptor has the time of day.
    let theirs = dir.read("theirs.bin");
    assert!(built[..16 * 2352] == theirs[..16 * 2352] && built[17 * 2352..] == theirs[17 * 2352..]);
}

#[test]
fn mode_1_sectors_have_the_parity_that_chdman_computes() {
    let Some((dir, streams)) =
        files().filter(|_| installed("genisoimage", "-version") && installed("chdman", "help"))
    else {
        return;
    };
    dir.tool("genisoimage -quiet -no-pad -o game.iso disk");
    let iso = dir.read("game.iso");
    let sector = |(number, data): (usize, &[u8])| {
        let address = [(number + 150) / 4500, (number + 150) / 75 % 60, (number + 150) % 75]
            .map(|part| (part / 10 * 16 + part % 10) as u8);
        [&[0][..], &[0xFF; 10], &[0], &address, &[1], data, &[0; 288]].concat()
    };
    let blank = iso.chunks(2048).enumerate().flat_map(sector).collect::<Vec<_>>();
    dir.write("game.bin", &blank);
    dir.write("game.cue", "FILE \"GAME.BIN\" BINARY\r\n  TRACK 01 MODE1/2352\r\n    INDEX 01 00:00:00\r\n");
    edit(&dir, "game.cue", "raw CD, ISO 9660", streams, &noise(1, 12_000, 64), "out.cue");

    // chdman drops the 276 bytes of parity from each sector where they are right, and cannot shrink them elsewhere.
    let mut built = dir.read("out.bin");
    let mut changed = 0;
    let size = |bytes: &[u8]| {
        dir.write("out.bin", bytes);
        dir.tool("chdman createcd -f -i out.cue -o out.chd -c cdzl");
        dir.read("out.chd").len()
    };
    let right = size(&built);
    for (new, _) in built
        .chunks_mut(2352)
        .zip(blank.chunks(2352))
        .filter(|(new, old)| new != old && new[2000..2064] != [0; 64])
    {
        let edc = new[..2068].iter().fold(0, |crc: u32, &byte| {
            (0..8).fold(crc ^ u32::from(byte), |crc, _| crc >> 1 ^ (0xD801_8001 * (crc & 1)))
        });
        assert_eq!(edc, 0);
        new[2351] ^= 1;
        changed += 1;
    }
    assert!(changed > 3 && size(&built) > right + 250 * changed);
}

#[test]
fn each_dump_comes_back_in_its_own_form() {
    let reversed =
        |rom: &[u8], group| rom.chunks(group).flat_map(|word| word.iter().rev()).copied().collect::<Vec<_>>();
    let smd = |rom: &[u8]| {
        let blocks =
            rom.chunks(0x4000).flat_map(|block| block[1..].iter().step_by(2).chain(block.iter().step_by(2)));
        [0; 512].iter().chain(blocks).copied().collect::<Vec<_>>()
    };
    let n64 = [&[0x80, 0x37, 0x12, 0x40][..], &[0; 0x1FC], &rom()[0x200..]].concat();
    let mut snes = [&[0; 0x200][..], &rom()[0x200..], &[0xFF; 0x4000]].concat();
    snes[0x7FC0..0x7FE0].copy_from_slice(b"A TITLE              \x20\0\x05\0\0\0\0\xFF\xFF\0\0");
    type Form<'a> = (&'a str, Vec<u8>, &'a dyn Fn(&[u8]) -> Vec<u8>);
    let forms: [Form; 5] = [
        (".smd", rom(), &smd),
        ("byte-swapped", rom(), &|rom| reversed(rom, 2)),
        (".v64", n64.clone(), &|rom| reversed(rom, 2)),
        (".n64", n64, &|rom| reversed(rom, 4)),
        ("copier", snes, &|rom| [&[0; 512], rom].concat()),
    ];
    for (name, plain, dump) in forms {
        let dir = Sandbox::with(&[("plain", &plain), ("dump", &dump(&plain)), ("new", &edited())]);
        let offset = dir.ok("scan --json dump").says(name).json()[0]["offset"].as_u64().unwrap();
        assert_eq!(dump(&plain)[offset as usize], b'R');
        dir.ok("replace plain new --offset 0x1000 -o expected");
        dir.ok(&format!("replace dump new --offset {offset} -o out"));
        dir.assert_has("out", &dump(&dir.read("expected")));
    }
}

#[test]
fn the_game_boy_has_a_header_sum_and_a_global_one() {
    let mut image = rom();
    image[0x100..0x108].copy_from_slice(b"\0\xC3\x50\x01\xCE\xED\x66\x66");
    let dir = Sandbox::with(&[("rom", &image), ("new", &edited())]);
    dir.ok("replace rom new --offset 0x1000 --fix-checksum auto -o out");
    let sum = |bytes: &[u8]| bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>();
    let out = dir.read("out");
    assert_eq!((sum(&out[0x134..0x14E]) + 25) % 256, 0);
    assert_eq!(out[0x14E..0x150], ((sum(&out) - sum(&out[0x14E..0x150])) as u16).to_be_bytes());
    dir.refuses("replace rom new --offset 0x1000 --fix-checksum n64 -o x").says("not an N64 ROM");
}

#[test]
fn archives_that_we_do_not_open_are_named() {
    let starts: [(&[u8], _); 5] = [
        (b"UAE-1ADF", "extended .adf"),
        (b"RDSK", ".hdf"),
        (b"Rar!\x1A\x07", "unrar"),
        (b"MComprHD", "chdman"),
        (b"DMS!", "xdms"),
    ];
    for (start, advice) in starts {
        let dir = Sandbox::with(&[("game", &[start, &rom()[start.len()..]].concat()), ("new", &edited())]);
        for command in
            ["scan game", "verify game", "extract game -o work", "replace game new --offset 0x1000 -o out"]
        {
            dir.refuses(command).says(advice);
            dir.ok(&format!("{command} --flat"));
        }
    }
}

#[test]
fn scan_takes_folders_and_says_what_payloads_look_like() {
    let module = [vec![0; 1080], b"M.K.".to_vec()].concat();
    let packed = [words(), module, b"FORM\0\0\0\x04ILBM".repeat(9), noise(1, 999, 4)]
        .map(|it| shipped(&it, PackOptions::new()));
    let dir =
        Sandbox::with(&[("game/a", &packed[0]), ("game/sub/b", &packed[1]), ("c", &packed[2..].concat())]);
    let found = dir.ok("scan --json game c").json();
    assert_eq!(
        found.iter().map(|it| it["looks_like"].as_str()).collect::<Vec<_>>(),
        [Some("text"), Some("mod"), Some("iff-picture"), None]
    );
    assert!(found[1]["file"].as_str().unwrap().ends_with('b'));
    dir.ok("extract game -o work");
    assert_eq!(dir.manifest("work")["files"][0]["streams"][0]["looks_like"], "text");
}
