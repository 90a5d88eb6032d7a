//! References, `--relocate` and `--move-to`.

use crate::common::payloads::{noise, text};
use crate::common::peers::from_environment;
use crate::common::skip_outside_ci;
use crate::sandbox::{Sandbox, shipped};
use rnc::{Header, PackOptions};
use serde_json::json;

const TABLE: usize = 0x400;
const FIRST: usize = 0x1000;

fn texts() -> Vec<Vec<u8>> {
    (0..12).map(|seed| text(seed, 3000 + 37 * seed as usize)).collect()
}

/// A Mega Drive ROM with a table of its streams, which code follows at once. `free` bytes of 0xFF end it.
pub fn rom_of(streams: &[Vec<u8>], free: usize) -> Vec<u8> {
    let mut rom = noise(1, FIRST, 256);
    rom[0x100..0x110].copy_from_slice(b"SEGA MEGA DRIVE ");
    for (row, stream) in streams.iter().enumerate() {
        let address = (rom.len() as u32).to_be_bytes();
        rom[TABLE + 4 * row..][..4].copy_from_slice(&address);
        rom.extend(stream);
        rom.resize(rom.len().next_multiple_of(2), 0);
    }
    [rom, noise(2, 600, 256), vec![0xFF; free]].concat()
}

pub fn rom(free: usize) -> Vec<u8> {
    rom_of(&texts().iter().map(|text| shipped(text, PackOptions::new())).collect::<Vec<_>>(), free)
}

fn number(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn little(bytes: &[u8]) -> usize {
    bytes.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn address(rom: &[u8], row: usize) -> usize {
    number(&rom[TABLE + 4 * row..][..4])
}

pub fn assert_table_leads_to(rom: &[u8], payloads: &[Vec<u8>]) {
    for (row, payload) in payloads.iter().enumerate() {
        assert!(
            address(rom, row).is_multiple_of(2)
                && rnc::unpack(&rom[address(rom, row)..]).unwrap() == *payload,
            "row {row}"
        );
    }
}

/// The ROM extracted into `work`, with the fourth text longer by `more` bytes.
fn edited(rom: &[u8], more: usize) -> (Sandbox, Vec<Vec<u8>>) {
    let (dir, mut payloads) = (Sandbox::with(&[("rom", rom)]), texts());
    dir.ok("extract rom -o work").says("a table at 0x400");
    payloads[3].extend(noise(3, more, 256));
    dir.write(format!("work/files/{:08x}.bin", address(rom, 3)), &payloads[3]);
    dir.write("new", &payloads[3]);
    (dir, payloads)
}

#[test]
fn a_full_rom_needs_no_free_byte() {
    let (dir, payloads) = edited(&rom(0), 250);
    dir.refuses("build work -o out").says("does not fit, by").says("--relocate");
    dir.ok("build work --relocate -o out --patch mod.bps").says("moved from").says("repacked to make room");
    let (old, out) = (rom(0), dir.read("out"));
    assert_table_leads_to(&out, &payloads);
    assert!(out[old.len() - 600..] == old[old.len() - 600..]);
    dir.ok("apply mod.bps rom -o patched");
    dir.assert_has("patched", &out);
}

#[test]
fn a_stream_moves_alone_and_leaves_its_old_bytes() {
    let old = rom(6000);
    let free = format!("--free {}-{}", old.len() - 6000, old.len());
    let (dir, payloads) = edited(&old, 250);
    dir.ok(&format!("build work --relocate {free} --expand 64K -o out"))
        .says("1 guessed reference, at 0x40c");
    assert_table_leads_to(&dir.read("out"), &payloads);
    assert!(dir.read("out")[FIRST..old.len() - 6000] == old[FIRST..old.len() - 6000]);

    let (dir, payloads) = edited(&old, 3000);
    dir.refuses("build work --relocate -o out").says("does not fit, by").says("--free");
    dir.refuses("build work --relocate --free 0x1100-0x3000 -o out").says("not free");
    dir.refuses("build work --relocate --free 0x300-0xF00 -o out").says("not free");
    let printed = dir.ok(&format!("build work --relocate {free} --expand 64K -o out")).stdout;
    assert_eq!((printed.matches("moved from").count(), dir.read("out").len()), (1, old.len()));
    assert_table_leads_to(&dir.read("out"), &payloads);

    dir.ok("build work --relocate --expand 64K --fix-checksum auto -f -o out").says("grew");
    let out = dir.read("out");
    assert_table_leads_to(&out, &payloads);
    assert_eq!((out.len(), number(&out[0x1A4..0x1A8])), (0x10000, 0xFFFF));
}

#[test]
fn a_lone_pointer_counts_once_it_is_confirmed() {
    let old = rom_of(&[shipped(&texts()[0], PackOptions::new())], 9000);
    let (dir, new) = (Sandbox::with(&[("rom", &old)]), [noise(1, 3000, 64)]);
    dir.ok("extract rom -o work");
    dir.write("work/files/00001000.bin", &new[0]);
    let build = format!("build work --relocate --free {}-{} -o out", old.len() - 9000, old.len());
    dir.refuses(&build).says("references");
    dir.edit_json("work/rnc-manifest.json", |manifest| {
        let reference = &mut manifest["files"][0]["streams"][0]["references"][0];
        assert_eq!((&reference["at"], &reference["suggested"]), (&json!(TABLE), &json!(true)));
        reference["suggested"] = json!(false);
    });
    dir.ok(&build);
    assert_table_leads_to(&dir.read("out"), &new);

    let by_hand = "replace rom work/files/00001000.bin --offset 0x1000 -o moved --move-to";
    dir.refuses(&format!("{by_hand} 0x2000")).says("--pointer");
    dir.refuses(&format!("{by_hand} 0x2000 --pointer 0x500")).says("do not hold its address");
    dir.refuses(&format!("{by_hand} 0x2001 --pointer 0x400")).says("odd");
    dir.ok(&format!("{by_hand} 0x2000 --pointer 0x400")).says("moved from 0x1000 to 0x2000");
    assert_table_leads_to(&dir.read("moved"), &new);
}

#[test]
fn bullfrogs_tab_follows_its_dat() {
    let dir = Sandbox::with_cases();
    let new = noise(1, 5000, 64);
    for (source, payload, output, built) in
        [("bullfrog", "TMAPS.DAT.streams/", "out", "out/TMAPS"), ("bullfrog/TMAPS.DAT", "", "NEW.DAT", "NEW")]
    {
        dir.ok(&format!("extract {source} -f -o {built}-work")).says("TMAPS.TAB");
        dir.write(format!("{built}-work/files/{payload}0000044d.bin"), &new);
        dir.ok(&format!("build {built}-work --relocate -f -o {output}"));
        let (dat, tab) = (dir.read(format!("{built}.DAT")), dir.read(format!("{built}.TAB")));
        let mut end = 8;
        for row in tab.chunks(10).take(3) {
            let header = Header::parse(&dat[end..]).unwrap();
            assert_eq!((little(&row[..4]), little(&row[4..8])), (header.payload_len, end));
            end += header.stream_len();
        }
        assert_eq!((little(&tab[34..38]), dat.len()), (end, end));
        assert!(rnc::unpack(&dat[little(&tab[14..18])..]).unwrap() == new);
    }
}

#[test]
fn sky_dnr_follows_a_logo_of_twice_its_slot() {
    let folder = std::path::Path::new("/usr/share/scummvm/beneath-a-steel-sky");
    let (Ok(disk), Ok(index)) =
        (std::fs::read(folder.join("sky.dsk")), std::fs::read(folder.join("sky.dnr")))
    else {
        return skip_outside_ci("Debian's beneath-a-steel-sky is not installed");
    };
    let dir = Sandbox::with(&[("game/sky.dsk", &disk), ("game/sky.dnr", &index), ("alone/sky.dsk", &disk)]);
    let mut logo = rnc::unpack(&disk[0x4481C8..]).unwrap();
    logo[..12_000].copy_from_slice(&noise(1, 12_000, 128));
    dir.write("logo", &logo);
    dir.ok("replace game/sky.dsk logo --offset 0x4481c8 --relocate -o out/sky.dsk");
    let load = |disk: &[u8], entry: &[u8]| {
        let offset = little(&entry[2..5]);
        disk[if offset >> 23 == 0 { offset } else { (offset & 0x7F_FFFF) * 16 }..]
            [..little(&entry[5..]) & 0x3F_FFFF]
            .to_vec()
    };
    let (new_disk, new_index) = (dir.read("out/sky.dsk"), dir.read("out/sky.dnr"));
    let files = index[4..]
        .chunks(8)
        .zip(new_index[4..].chunks(8))
        .map(|(old, new)| [load(&disk, old), load(&new_disk, new)]);
    let changed = files
        .filter(|[old, new]| old != new)
        .map(|files| files.map(|file| rnc::unpack(&file[22..]).unwrap()));
    assert!(changed.filter(|[old, new]| old != new).map(|[_, new]| new).eq([logo]));
    dir.exits(1, "replace alone/sky.dsk logo --offset 0x4481c8 --relocate -n").says("sky.dnr");
}

#[test]
#[ignore = "needs RNC_SYNDICATE"]
fn syndicates_french_briefings_go_into_the_english_rom() {
    let folder = from_environment("RNC_SYNDICATE");
    let briefing = |number: usize| std::fs::read(folder.join(format!("miss{number:02}.dat"))).ok();
    let pairs: Vec<_> = (1..=50)
        .filter_map(|number| briefing(number).zip(briefing(100 + number)))
        .filter(|(english, french)| english.starts_with(b"RNC") && french.starts_with(b"RNC"))
        .collect();
    let (english, french): (Vec<_>, Vec<_>) =
        pairs.into_iter().map(|(english, french)| (english, rnc::unpack(&french).unwrap())).unzip();
    assert!(english.len() > 40);
    let old = rom_of(&english, 4000);
    let dir = Sandbox::with(&[("rom", &old)]);
    dir.ok("extract rom -o work");
    french
        .iter()
        .enumerate()
        .for_each(|(row, text)| dir.write(format!("work/files/{:08x}.bin", address(&old, row)), text));
    dir.ok(&format!("build work --relocate --free {}-{} -o out", old.len() - 4000, old.len()));
    assert_table_leads_to(&dir.read("out"), &french);
}
