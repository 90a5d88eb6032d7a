//! CDs in all their forms, and images that are cut or damaged.

use crate::common::payloads::noise;
use crate::common::peers::installed;
use crate::common::shared_path;
use crate::media::{assert_read_back, edit, files, large, read_iso};
use crate::sandbox::{Sandbox, shipped, words};
use rnc::PackOptions;

fn iso(flags: &str) -> Option<(Sandbox, usize)> {
    let (dir, streams) =
        files().filter(|_| installed("genisoimage", "-version") && installed("chdman", "help"))?;
    dir.tool(&format!("genisoimage -quiet {flags} -o game.iso disk"));
    Some((dir, streams))
}

fn header(number: usize, mode: u8) -> Vec<u8> {
    let address =
        [number / 4500, number / 75 % 60, number % 75].map(|part| (part / 10 * 16 + part % 10) as u8);
    [&[0][..], &[0xFF; 10], &[0], &address, &[mode]].concat()
}

fn edc(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |crc, &byte| {
        (0..8).fold(crc ^ u32::from(byte), |crc, _| crc >> 1 ^ (0xD801_8001 * (crc & 1)))
    })
}

/// Mode 1 sectors with a right EDC, of which the first has this address.
fn raw(iso: &[u8], first: usize) -> Vec<u8> {
    let sector = |(data, number): (&[u8], _)| {
        let covered = [&header(number, 1), data].concat();
        [&covered[..], &edc(&covered).to_le_bytes(), &[0; 284]].concat()
    };
    iso.chunks(2048).zip(first..).flat_map(sector).collect()
}

fn data(image: &[u8], sector_len: usize, start: usize) -> Vec<u8> {
    image.chunks(sector_len).flat_map(|sector| &sector[start..start + 2048]).copied().collect()
}

#[test]
fn a_file_grows_on_a_raw_cd_and_the_later_tracks_follow() {
    let Some((dir, streams)) = iso("") else { return };
    let (track, audio) = (raw(&dir.read("game.iso"), 150), noise(1, 2352 * 200, 256));
    let time = |sector: usize| format!("{:02}:{:02}:{:02}", sector / 4500, sector / 75 % 60, sector % 75);
    let sheet = |name: &str, end: usize| {
        let tracks = format!(
            "FILE \"{name}\" BINARY\r\nTRACK 01 MODE1/2352\r\nINDEX 01 00:00:00\r\nTRACK 02 AUDIO\r\nINDEX 01 {}\r\n",
            time(end)
        );
        [
            b"REM Gr\xFC\xDFe\r\n",
            tracks.as_bytes(),
            b"FILE \"audio/3.bin\" BINARY\r\nTRACK 03 AUDIO\r\nINDEX 01 00:00:00\r\n",
        ]
        .concat()
    };
    dir.write("game.bin", [&track[..], &audio].concat());
    dir.write("audio/3.bin", &audio);
    dir.write("game.cue", sheet("game.bin", track.len() / 2352));
    dir.ok("extract game.cue --by-name -o work");
    dir.write("work/files/F0.DAT", large());
    dir.write("work/files/DOC/READ.ME", b"edited too");
    dir.ok("build work -l fast --relocate -o new/out.cue");

    let built = dir.read("new/out.bin");
    let (track, rest) = built.split_at(built.len() - audio.len());
    assert!(rest == audio);
    dir.assert_has("new/out.cue", &sheet("out.bin", track.len() / 2352));
    dir.assert_has("new/audio/3.bin", &audio);
    assert!(
        track
            .chunks(2352)
            .zip(150..)
            .all(|(sector, number)| sector.starts_with(&header(number, 1)) && edc(&sector[..2068]) == 0)
    );
    dir.write("out.iso", data(track, 2352, 16));
    read_iso(&dir, "out.iso", "", streams);
    assert_read_back(&dir, "back", streams, &large());
    dir.tool("chdman createcd -i new/out.cue -o out.chd -c cdzl");

    dir.tool("zip -r game.zip game.cue game.bin audio");
    dir.ok("extract game.zip --by-name -o zipped");
    dir.write("zipped/files/game.bin.streams/F0.DAT", large());
    dir.write("zipped/files/game.bin.streams/DOC/READ.ME", b"edited too");
    dir.ok("build zipped -l fast --relocate -o out.zip");
    assert!(
        dir.tool_bytes("unzip -p out.zip game.bin") == built
            && dir.tool_bytes("unzip -p out.zip game.cue") == sheet("game.bin", track.len() / 2352)
    );
}

#[test]
fn a_sector_number_in_a_program_stops_its_file_from_moving() {
    let Some((dir, _)) = iso("") else { return };
    let mut image = dir.read("game.iso");
    let [file, text] = [&dir.read("disk/F0.DAT")[..], b"plain"]
        .map(|it| image.windows(it.len()).position(|window| window == it).unwrap());
    image[text + 100..][..8].copy_from_slice(
        [file / 2048, dir.read("disk/F0.DAT").len()].map(|it| (it as u32).to_le_bytes()).as_flattened(),
    );
    dir.write("game.iso", image);
    dir.ok("extract game.iso --by-name -o work");
    dir.write("work/files/F0.DAT", large());
    dir.refuses("build work -l fast --relocate -o out.iso").says(&format!("{:#x}", text + 104));
}

#[test]
fn other_sectors_a_pregap_and_a_second_data_track_open() {
    for form in ["2336", "2448", "pregap", "second"] {
        let Some((dir, streams)) = iso("-no-pad") else { return };
        let (plain, new) = (dir.read("game.iso"), noise(1, 12_000, 64));
        let (image, sector_len, start, skipped) = match form {
            "2336" => (
                plain
                    .chunks(2048)
                    .flat_map(|data| [&[0, 0, 8, 0, 0, 0, 8, 0][..], data, &[0; 280]].concat())
                    .collect(),
                2336,
                8,
                0,
            ),
            "2448" => (
                raw(&plain, 150).chunks(2352).flat_map(|sector| [sector, &[7; 96]].concat()).collect(),
                2448,
                16,
                0,
            ),
            "pregap" => (raw(&[vec![0; 150 * 2048], plain].concat(), 0), 2352, 16, 150),
            _ => ([noise(1, 2352 * 300, 256), raw(&plain, 450)].concat(), 2352, 16, 300),
        };
        dir.write("game.bin", &image);
        edit(&dir, "game.bin", "raw CD, ISO 9660", streams, &new, "out.bin");
        let built = dir.read("out.bin");
        let mut changed =
            built.chunks(sector_len).zip(image.chunks(sector_len)).filter(|(new, old)| new != old);
        assert!(changed.all(|(sector, _)| edc(&sector[..start + 2052]) == 0), "{form}");
        dir.write("out.iso", data(&built[skipped * sector_len..], sector_len, start));
        read_iso(&dir, "out.iso", "", streams);
        assert_read_back(&dir, "back", streams, &new);
    }
}

#[test]
fn a_second_directory_that_would_go_stale_refuses_growth() {
    for flag in ["-udf", "-hfs"] {
        let Some((dir, _)) = iso(flag) else { return };
        dir.ok("extract game.iso --by-name -o work");
        dir.write("work/files/F0.DAT", large());
        dir.refuses("build work -l fast --relocate -o out.iso").says("UDF or HFS");
        dir.write("work/files/F0.DAT", words());
        dir.ok("build work -o out.iso");
        let listing = |image| dir.tool(&format!("isoinfo -l -i {image}"));
        assert_eq!(listing("game.iso"), listing("out.iso"));
    }
}

#[test]
fn a_disk_or_a_rom_that_is_cut_before_its_first_stream_is_called_cut() {
    let mut rom = crate::sandbox::rom();
    rom[0x1A4..0x1A8].copy_from_slice(&0x3FFFu32.to_be_bytes());
    for start in [&rom[..0x800], &[&b"DOS\0"[..], &noise(1, 100_000, 256)].concat()] {
        Sandbox::with(&[("game", start)]).refuses("extract game -o work").says("Get a whole copy");
    }
}

#[test]
fn a_cut_image_is_called_cut() {
    let Some(((dir, _), disk)) = iso("").zip(shared_path("meetball/MeetBall.adf")) else { return };
    let (plain, disk) = (dir.read("game.iso"), std::fs::read(disk).unwrap());
    for (whole, kept) in
        [(raw(&plain, 150), 2352 * 70), (plain, 2048 * 70), (disk.clone(), disk.len() - 512), (disk, 700_001)]
    {
        dir.write("cut", &whole[..kept]);
        let words = format!("cut short: {} bytes are missing", whole.len() - kept);
        dir.refuses("verify cut").says(&words);
        dir.ok("extract cut -f -o work").says(&words);
    }
}

#[test]
fn a_false_bitmap_is_a_warning_and_a_bad_block_a_failure() {
    let Some(disk) = shared_path("meetball/MeetBall.adf").map(|path| std::fs::read(path).unwrap()) else {
        return;
    };
    let bitmap = 512 * usize::from(u16::from_be_bytes([disk[880 * 512 + 318], disk[880 * 512 + 319]]));
    let changed = |at: usize| {
        let mut disk = disk.clone();
        disk[at] ^= 1;
        Sandbox::with(&[("disk", &disk)])
    };
    changed(bitmap + 9).ok("verify disk").says("map of free blocks is false");
    changed(0x9A600 + 20).refuses("verify disk").says("Bobs.RNC").says("wrong checksum");
    let Some(program) = shared_path("../cases/file-name-in-program.bin") else { return };
    Sandbox::with(&[("program", &std::fs::read(program).unwrap())]).ok("verify program");
}

#[test]
fn a_disk_with_its_own_loader_is_flat_bytes_with_tables() {
    let mut disk = crate::relocation::rom(0);
    disk[..0x200].fill(0);
    disk[..4].copy_from_slice(b"DOS\0");
    disk.resize(901_120, 0);
    let dir = Sandbox::with(&[("disk.adf", &disk)]);
    assert!(!dir.ok("extract disk.adf -o work").says("a table at 0x400").stderr.contains("damaged"));
    dir.write("work/files/00001000.bin", noise(1, 9000, 256));
    dir.ok("build work --relocate --free 0x10000-0x20000 -o out.adf");
    crate::relocation::assert_table_leads_to(&dir.read("out.adf"), &[noise(1, 9000, 256)]);
}

/// `sky.dsk` and `sky.dnr` of a floppy release, with this length.
fn floppy(len: usize) -> Sandbox {
    let mut header = vec![0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x70, 0x17, 0, 0, 0, 0, 0, 0, 0, 0];
    header.extend(shipped(&words(), PackOptions::new()));
    let mut index = [&1445u32.to_le_bytes()[..], &[7, 0, 0, 0, 0], &header.len().to_le_bytes()[..3]].concat();
    index.resize(4 + 8 * 1445, 0);
    header.resize(len, 0);
    let dir = Sandbox::with(&[("game/sky.dsk", &header), ("game/sky.dnr", &index)]);
    dir.ok("extract game -o work");
    dir.write("work/files/sky.dsk.streams/00000016.bin", noise(1, 6000, 64));
    dir
}

#[test]
fn steel_skys_floppies_follow_scummvms_rule() {
    floppy(8_830_435).refuses("build work --relocate -o out").says("ScummVM");
    let dir = floppy(8_900_001);
    dir.ok("build work --relocate -o out");
    let row = dir.read("out/sky.dnr")[6..9].iter().rfold(0, |number, &byte| number << 8 | usize::from(byte));
    assert!(
        rnc::unpack(&dir.read("out/sky.dsk")[(row - (1 << 23)) * 8 + 22..]).unwrap() == noise(1, 6000, 64)
    );
}
