//! The fast decoders against the plain one.
#![no_main]

#[allow(dead_code)]
#[path = "../../common/reference.rs"]
mod reference;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [b'R', b'N', b'C', 1 | 2, 0, 0, ..] = bytes
        && bytes.len() >= 18
    {
        let mut stream = bytes.to_vec();
        reference::reseal(&mut stream);
        reference::assert_agrees(&stream, u16::from_be_bytes([bytes[16], bytes[17]]));
    }
});
