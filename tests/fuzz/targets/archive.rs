//! The input is a directory, and gets a header with the right CRC.
#![no_main]

#[allow(dead_code)]
#[path = "../../common/reference.rs"]
mod reference;

libfuzzer_sys::fuzz_target!(|directory: &[u8]| {
    let _ = rnc::Archive::parse(directory);
    let fields = [8 + directory.len() as u16, reference::crc(directory)].map(u16::to_be_bytes);
    let bytes = [b"RNCA", fields.as_flattened(), directory].concat();
    if let Ok(archive) = rnc::Archive::parse(&bytes) {
        assert_eq!(archive.relocated(|offset| offset as u32), bytes);
        let moved = rnc::Archive::parse(&archive.relocated(|_| 1)).unwrap();
        assert!(
            moved
                .members()
                .iter()
                .map(|it| (&it.path, it.offset))
                .eq(archive.members().iter().map(|it| (&it.path, 1)))
        );
    }
});
