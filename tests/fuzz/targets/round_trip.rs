//! Packs with any options, then unpacks.
#![no_main]

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use rnc::{Dialect, Error, Format, Level, Method, PackOptions, UnpackOptions};

#[derive(Debug, Arbitrary)]
struct Case {
    /// The level, method, format and dialect.
    choices: [u8; 4],
    key: Option<u16>,
    window: Option<u16>,
    chunk_size: Option<u16>,
    max_match: Option<u8>,
    pad_to: Option<u16>,
    /// Bytes, and how often each piece repeats.
    pieces: Vec<(Vec<u8>, u8)>,
}

fn pick<T: Copy, const N: usize>(choice: u8, values: [T; N]) -> T {
    values[usize::from(choice) % N]
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    use Dialect::{EveryPosition, FirstLongest, Standard, WholeWord};
    let [level, method, format, dialect] = case.choices;
    let level = pick(level, [Level::Fast, Level::ProPack, Level::Normal, Level::Max]);
    let format = pick(format, [Format::Standard, Format::Old, Format::NoSignature, Format::NoHeader]);
    let mut payload: Vec<u8> =
        case.pieces.iter().flat_map(|(bytes, times)| bytes.repeat((*times).into())).collect();
    payload.truncate(if level == Level::Max { 600 } else { 70_000 });

    let options = PackOptions::new().level(level).format(format).key(case.key.unwrap_or(0));
    let options = options.method(pick(method, [Method::One, Method::Two]));
    let options = options.dialect(pick(dialect, [Standard, FirstLongest, WholeWord, EveryPosition]));
    let options = case.window.map(usize::from).into_iter().fold(options, PackOptions::window);
    let options = case.chunk_size.map(usize::from).into_iter().fold(options, PackOptions::chunk_size);
    let options = case.max_match.map(usize::from).into_iter().fold(options, PackOptions::max_match);
    let options = case.pad_to.map(usize::from).into_iter().fold(options, PackOptions::pad_to);
    match rnc::pack(&payload, &options) {
        Err(Error::OptionConflict { .. } | Error::OptionOutOfRange { .. }) => {}
        Err(Error::LiteralRunTooLong { .. } | Error::CannotPad { .. }) if format == Format::Old => {}
        stream => {
            let reading = UnpackOptions::new().format(format).key(case.key.unwrap_or(0));
            assert!(rnc::unpack_with(&stream.unwrap(), &reading).unwrap() == payload);
        }
    }
});
