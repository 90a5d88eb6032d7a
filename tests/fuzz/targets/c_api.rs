//! The C interface, with buffers of exact size. It hides panics, so its status must show none.
#![no_main]

extern crate rnc as codec;

#[allow(dead_code, unused_attributes)]
#[path = "../../../bindings/c/src/lib.rs"]
mod api;

use api::{RNC_INTERNAL_ERROR, RNC_OK, rnc_pack, rnc_pack_bound, rnc_read_header, rnc_unpack};

libfuzzer_sys::fuzz_target!(|input: (bool, u8, u16, &[u8])| {
    let (is_method_2, level, key, bytes) = input;
    let (mut stream, mut payload, mut len) = (vec![0; rnc_pack_bound(bytes.len())], vec![0; bytes.len()], 0);
    let (method, level) = (1 + i32::from(is_method_2), i32::from(level % 4) | i32::from(level & 4) << 6);
    // SAFETY: each pointer comes with the length of its own slice.
    unsafe {
        let (from, to, back) = (bytes.as_ptr(), stream.as_mut_ptr(), payload.as_mut_ptr());
        let mut header = std::mem::MaybeUninit::uninit();
        assert_ne!(rnc_read_header(from, bytes.len(), header.as_mut_ptr()), RNC_INTERNAL_ERROR);
        assert_ne!(rnc_unpack(from, bytes.len(), key, to, stream.len(), &mut len), RNC_INTERNAL_ERROR);
        assert_eq!(rnc_pack(from, bytes.len(), method, level, key, to, stream.len(), &mut len), RNC_OK);
        assert_eq!(rnc_unpack(to, len, key, back, payload.len(), &mut len), RNC_OK);
    }
    assert!(payload == bytes);
});
