//! Our output, read by decoders that others wrote.

use crate::common::payloads::{noise, periodic, structured, text};
use crate::common::peers::{convert, from_environment, installed};
use crate::every_setting;
use rnc::{Format, Level, Method, PackOptions};

const OWN_LEVELS: [Level; 3] = [Level::Fast, Level::Normal, Level::Max];

fn payloads() -> Vec<Vec<u8>> {
    let short = [b"a".to_vec(), b"abababab".to_vec(), noise(1, 900, 256)];
    [text(1, 9000), structured(1, 70_000, 13), periodic(5000, 3), vec![0; 32_753]]
        .into_iter()
        .chain(short)
        .collect()
}

fn assert_ancient_unpacks(options: PackOptions) {
    for payload in payloads() {
        let stream = rnc::pack(&payload, &options).unwrap();
        let padded = rnc::pack(&payload, &options.clone().level(Level::Fast).pad_to(stream.len() + 300));
        // Only the old formats can lack room for filler.
        let is_old = rnc::Header::parse(&stream).unwrap().format == Format::Old;
        assert!(
            padded.is_ok() || is_old && matches!(padded, Err(rnc::Error::CannotPad { .. })),
            "{padded:?}"
        );
        for stream in padded.into_iter().chain([stream]) {
            let unpacked = convert("ancient", &["decompress", "in", "out"], &stream);
            assert!(unpacked == payload, "{} bytes, {options:?}", payload.len());
        }
    }
}

fn old(method: Method) -> [PackOptions; 3] {
    OWN_LEVELS.map(|level| PackOptions::new().format(Format::Old).method(method).level(level))
}

#[test]
fn ancient_unpacks_every_level_and_method() {
    if installed("ancient", "--help") {
        every_setting().chain(old(Method::One)).for_each(assert_ancient_unpacks);
    }
}

#[test]
#[ignore = "needs an `ancient` that is newer than Debian 12's"]
fn a_newer_ancient_unpacks_old_method_2() {
    old(Method::Two).into_iter().for_each(assert_ancient_unpacks);
}

#[test]
#[ignore = "needs RNC_DERNC"]
fn dernc_unpacks_every_level() {
    let dernc = from_environment("RNC_DERNC");
    for level in OWN_LEVELS {
        for payload in payloads() {
            let stream = rnc::pack(&payload, &PackOptions::new().method(Method::One).level(level)).unwrap();
            assert!(
                convert(&dernc, &["-o", "in", "out"], &stream) == payload,
                "{} bytes, {level:?}",
                payload.len()
            );
        }
    }
}
