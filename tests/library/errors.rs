//! Each failure has its own error, which carries the numbers.

use crate::by_hand::{Stream, three_letters};
use crate::common::payloads::{noise, text};
use crate::common::reference::{crc, reseal};
use rnc::{Error, Format, Header, Level, Method, PackOptions, UnpackOptions};

fn good() -> Vec<u8> {
    rnc::pack(&text(1, 5000), &PackOptions::new()).unwrap()
}

#[track_caller]
fn assert_fails(stream: &[u8], message: &str) {
    assert_eq!(rnc::unpack(stream).unwrap_err().to_string(), message);
}

#[test]
fn not_rnc() {
    for input in [&b""[..], b"RN", b"RNC is a packer", b"RNC\x03 and more than a header"] {
        assert_eq!(rnc::unpack(input), Err(Error::NotRnc));
    }
}

#[test]
fn header_cut_short() {
    assert_fails(&good()[..17], "the header is cut short: 17 of 18 bytes");
    assert_fails(b"RNC\0\0\0", "the header is cut short: 6 of 8 bytes");
}

#[test]
fn stream_cut_short_by_any_amount() {
    let stream = good();
    for kept in 18..stream.len() {
        let error = rnc::unpack(&stream[..kept]).unwrap_err();
        let expected = (stream.len(), kept);
        assert!(
            matches!(error, Error::StreamCutShort { needed, available, .. } if (needed, available) == expected)
        );
    }
    let (len, kept) = (stream.len(), stream.len() - 7);
    assert_fails(&stream[..kept], &format!("the stream is cut short by 7 bytes: {kept} of {len} are there"));
}

#[test]
fn packed_crc() {
    let mut stream = good();
    let stored = crc(&stream[18..]);
    stream[100] ^= 1;
    let computed = crc(&stream[18..]);
    let numbers = format!("its CRC is {computed:#06x}, but the header says {stored:#06x}");
    assert_fails(&stream, &format!("the packed data is damaged: {numbers}"));
}

#[test]
fn payload_crc() {
    let numbers = format!("its CRC is {:#06x}, but the header says {:#06x}", crc(b"aaa"), crc(b"abc"));
    assert_fails(&three_letters().finish(b"abc", 1), &format!("the payload is damaged: {numbers}"));
}

#[test]
fn bad_table() {
    let stream = Stream::new().chunk([&[1, 1, 1], &[], &[]], 1).finish(b"a", 1);
    assert_fails(&stream, "bad Huffman table near packed byte 2: it has more codes than fit");
}

#[test]
fn bad_code() {
    let stream = Stream::new().chunk([&[1], &[], &[]], 1).bits("1").finish(b"a", 1);
    assert_fails(&stream, "bad code near packed byte 6: it is not in the chunk's table");
}

#[test]
fn distance_before_the_start() {
    let stream = Stream::new().chunk([&[1, 1], &[0, 1], &[1]], 2).bits("1").literals(b"a").bits("000");
    assert_fails(
        &stream.finish(b"aaa", 1),
        "a match at payload byte 1 has distance 2, which is before the start",
    );
}

#[test]
fn too_much_or_too_little_output() {
    assert_fails(
        &three_letters().finish(b"aa", 1),
        "too much output: at least 3 bytes, but the header says 2",
    );
    assert_fails(&three_letters().finish(b"aaaa", 1), "too little output: 3 bytes, but the header says 4");
}

#[test]
fn endless_empty_chunks_end_with_the_input() {
    let mut stream = [b"RNC\x01\0\0\0\x05".to_vec(), vec![0; 1 << 20]].concat();
    reseal(&mut stream);
    assert_fails(&stream, "too little output: 0 bytes, but the header says 5");
}

#[test]
fn the_payload_limit_is_an_option() {
    let mut huge = good();
    huge[4..8].copy_from_slice(&(256u32 << 20 | 1).to_be_bytes());
    assert_fails(&huge, "a payload of 268435457 bytes is over the limit of 268435456");
    assert_eq!(Header::parse(&huge).unwrap().payload_len, 268_435_457);
    let raised = rnc::unpack_with(&huge, &UnpackOptions::new().max_payload(usize::MAX));
    assert!(matches!(raised, Err(Error::TooLittleOutput { produced: 5000, .. })), "{raised:?}");

    let lowered = rnc::unpack_with(&good(), &UnpackOptions::new().max_payload(4999));
    assert!(matches!(lowered, Err(Error::PayloadTooLarge { size: 5000, limit: 4999, .. })));
    let packing = rnc::pack(&[0; 10], &PackOptions::new().max_payload(9));
    assert!(matches!(packing, Err(Error::PayloadTooLarge { size: 10, limit: 9, .. })));
}

#[test]
fn a_callers_buffer_is_used_only_as_far_as_the_payload() {
    let mut buffer = [7; 5100];
    assert_eq!(rnc::unpack_into(&good(), &mut buffer, &UnpackOptions::new()), Ok(5000));
    assert_eq!(buffer[..], [text(1, 5000), vec![7; 100]].concat());
    let short = rnc::unpack_into(&good(), &mut buffer[..4999], &UnpackOptions::new());
    assert!(matches!(short, Err(Error::BufferTooSmall { needed: 5000, available: 4999, .. })));
}

#[test]
fn a_missing_or_wrong_key() {
    let stream = rnc::pack(&text(1, 500), &PackOptions::new().key(0x1234)).unwrap();
    assert_eq!(rnc::unpack(&stream), Err(Error::KeyNeeded));
    let wrong = rnc::unpack_with(&stream, &UnpackOptions::new().key(0x1235));
    assert!(matches!(wrong, Err(Error::WrongKey { key: 0x1235, .. })));
}

#[test]
fn damage_in_the_forms_without_a_checksum() {
    let packed =
        |format| rnc::pack(&text(1, 500), &PackOptions::new().method(Method::Two).format(format)).unwrap();
    let cut =
        rnc::unpack_with(&packed(Format::NoHeader)[..99], &UnpackOptions::new().format(Format::NoHeader));
    assert!(matches!(cut, Err(Error::NoEndMark { .. })), "{cut:?}");
    let mut old = packed(Format::Old);
    old[7] += 1;
    assert!(matches!(rnc::unpack(&old), Err(Error::DamagedOld { expected: 501, .. })));
}

#[test]
fn impossible_options() {
    let new = PackOptions::new;
    let cases = [
        (new().window(32_769), "the window must be from 1 to 32768 here, not 32769"),
        (new().method(Method::Two).window(4097), "the window must be from 1 to 4096 here, not 4097"),
        (new().chunk_size(0), "the chunk size must be from 1 to 32752 here, not 0"),
        (new().max_match(1), "the longest match must be from 2 to 4096 here, not 1"),
        (new().format(Format::NoHeader), "a stream without a signature or header is always method 2"),
        (new().format(Format::Old).key(1), "stored and old-format streams have no key or lock"),
    ];
    for (options, message) in cases {
        assert_eq!(rnc::pack(b"abc", &options).unwrap_err().to_string(), message);
    }
    let stuck = rnc::pack(&noise(1, 3000, 256), &new().format(Format::Old).level(Level::Fast).window(1));
    assert!(matches!(stuck, Err(Error::LiteralRunTooLong { .. })), "{stuck:?}");
}

#[test]
fn salvage_gives_the_start_of_a_cut_stream() {
    for method in crate::METHODS {
        let payload = text(1, 5000);
        let mut stream = rnc::pack(&payload, &PackOptions::new().method(method)).unwrap();
        let cut = rnc::salvage(&stream[..stream.len() / 2], &UnpackOptions::new()).unwrap();
        assert!(!cut.intact && cut.bytes.len() > 1500 && cut.bytes[..1500] == payload[..1500]);
        stream[14] ^= 1;
        let whole = rnc::salvage(&stream, &UnpackOptions::new()).unwrap();
        assert!(whole.intact && whole.bytes == payload);
    }
}
