//! Every decoder with the checksums off, and the analysers behind them.
#![no_main]

use rnc::{Format, UnpackOptions};

#[allow(dead_code)]
#[path = "../../common/reference.rs"]
mod reference;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = UnpackOptions::new().key(0x1234).max_payload(1 << 14);
    for format in [Format::Standard, Format::Old, Format::NoSignature, Format::NoHeader] {
        let options = options.clone().format(format);
        let Ok(salvaged) = rnc::salvage(bytes, &options) else { continue };
        assert!(salvaged.bytes.len() <= salvaged.header.payload_len);

        let mut vouched = bytes.to_vec();
        if format == Format::Standard && salvaged.header.payload_crc.is_some() {
            reference::reseal(&mut vouched);
            vouched[12..14].copy_from_slice(&reference::crc(&salvaged.bytes).to_be_bytes());
        }
        if rnc::unpack_with(&vouched, &options).is_ok() {
            rnc::hazards(&vouched, &options, Some(rnc::Target::Motorola68000)).unwrap();
            // These two are slow, and would leave the decoders few runs.
            if salvaged.bytes.len() < 1024 && bytes.len().is_multiple_of(16) {
                rnc::Keys::find(&vouched, &options).unwrap();
                rnc::recipe(&vouched, &options).unwrap();
            }
        }
    }
});
