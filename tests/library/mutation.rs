//! Seeded damage. The fuzz targets do the same at length.

use crate::common::payloads::{Random, structured, text};
use crate::common::reference::{assert_agrees, reseal};
use crate::every_setting;
use rnc::{Archive, Format, Header, Keys, Method, PackOptions, UnpackOptions};

/// Flips a bit, changes a byte, cuts or repeats, from `from` on.
fn damage(stream: &[u8], from: usize, random: &mut Random) -> Vec<u8> {
    let mut bytes = stream.to_vec();
    for _ in 0..=random.below(3) {
        let at = from + random.size(12) % (bytes.len() - from);
        match random.below(8) {
            0 => bytes.truncate(at + 1),
            1 => bytes.insert(at, bytes[at]),
            2 | 3 => bytes[at] = random.below(256) as u8,
            _ => bytes[at] ^= 1 << random.below(8),
        }
    }
    bytes
}

#[test]
fn the_fast_decoders_agree_with_the_reference_on_damaged_streams() {
    let mut random = Random(1);
    for (seed, options) in every_setting().enumerate() {
        let key = if seed % 4 == 1 { 0xBEEF } else { 0 };
        let stream =
            rnc::pack(&structured(seed as u64, 4000, 6), &options.key(key).chunk_size(1500)).unwrap();
        for _ in 0..300 {
            let mut damaged = damage(&stream, 18, &mut random);
            reseal(&mut damaged);
            assert_agrees(&damaged, key);
        }
    }
}

/// Every cut, and every value of every byte behind the lengths.
#[test]
fn a_damaged_new_stream_is_not_read_as_an_old_one() {
    for options in every_setting() {
        for len in [1, 2, 9, 30, 400] {
            let stream = rnc::pack(&text(1, len), &options).unwrap();
            let changed = |at: usize, byte| [&stream[..at], &[byte], &stream[at + 1..]].concat();
            let changes = (12..stream.len()).flat_map(|at| (0..=255).map(move |byte| changed(at, byte)));
            for damaged in changes.chain((0..stream.len()).map(|kept| stream[..kept].to_vec())) {
                let format = Header::parse_with(&damaged, &UnpackOptions::new()).map(|header| header.format);
                assert_ne!(format, Ok(Format::Old), "{damaged:x?}");
            }
        }
    }
}

#[test]
fn every_reader_gives_a_consistent_answer_on_any_damage() {
    let mut random = Random(3);
    let formats = [Format::Standard, Format::Old, Format::NoSignature, Format::NoHeader];
    let styles = formats.map(|format| (format, Method::Two));
    let others =
        [(Format::Standard, Method::One), (Format::Old, Method::One), (Format::Standard, Method::Stored)];
    for (format, method) in styles.into_iter().chain(others) {
        let stream =
            rnc::pack(&structured(1, 900, 5), &PackOptions::new().format(format).method(method)).unwrap();
        let options = UnpackOptions::new().format(format).max_payload(1 << 20);
        for round in 0..400 {
            let mut damaged = damage(&stream, 0, &mut random);
            if format == Format::Standard && damaged.len() > 18 && round % 2 == 0 {
                reseal(&mut damaged);
            }
            let (payload, salvaged) =
                (rnc::unpack_with(&damaged, &options), rnc::salvage(&damaged, &options));
            let sound = [
                rnc::inspect(&damaged, &options).is_ok(),
                rnc::hazards(&damaged, &options, None).is_ok(),
                rnc::recipe(&damaged, &options).is_ok(),
                Keys::find(&damaged, &options).is_ok(),
            ];
            if let Ok(payload) = payload {
                assert_eq!(sound, [true; 4]);
                assert_eq!(salvaged.unwrap().bytes, payload);
            }
            assert!(rnc::scan(&damaged, &options).all(|found| damaged[found.offset..].starts_with(b"RNC")));
        }
    }
}

#[test]
fn a_damaged_archive_is_refused_or_has_the_same_members() {
    let Some(path) = crate::common::shared_path("propack-2.14/archive.rnca") else { return };
    let archive = std::fs::read(path).unwrap();
    let members = Archive::parse(&archive).unwrap().members().to_vec();
    let directory = members.iter().map(|member| member.offset).min().unwrap();
    let mut refused = 0;
    for (at, bit) in (0..directory).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
        let mut damaged = archive.clone();
        damaged[at] ^= 1 << bit;
        Archive::parse(&damaged)
            .map_or_else(|_| refused += 1, |parsed| assert_eq!(parsed.members(), members));
    }
    assert!(refused > 7 * directory);
}
