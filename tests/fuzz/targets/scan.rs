//! What the scanner calls good must unpack from there to the same payload.
#![no_main]

libfuzzer_sys::fuzz_target!(|image: &[u8]| {
    let options = rnc::UnpackOptions::new().max_payload(1 << 17);
    let mut free = 0;
    for candidate in rnc::scan(image, &options) {
        assert!(candidate.offset >= free);
        if let (Some(header), Ok(_)) = (candidate.header, &candidate.payload) {
            assert!(rnc::unpack_with(&image[candidate.offset..], &options) == candidate.payload);
            free = candidate.offset + header.stream_len();
        }
    }
});
