//! Hazards, recipes and the scanner.

use crate::by_hand::{Stream, three_letters};
use crate::common::payloads::{noise, structured, text};
use crate::common::reference::reseal;
use rnc::Target::*;
use rnc::{Dialect, Error, Format, Level, Method, PackOptions, Target, UnpackOptions};

fn pack(payload: &[u8], options: PackOptions) -> Vec<u8> {
    rnc::pack(payload, &options).unwrap()
}

/// The targets that refuse `stream` for this rule.
fn refusing(stream: &[u8], rule: &str) -> Vec<Target> {
    let breaks = |&target: &Target| {
        let hazards = rnc::hazards(stream, &UnpackOptions::new().key(1), Some(target)).unwrap();
        hazards.iter().any(|hazard| hazard.rule == rule)
    };
    Target::ALL.iter().copied().filter(breaks).collect()
}

#[test]
fn each_rule_names_the_decoders_that_mind() {
    let (new, words) = (PackOptions::new, text(1, 3000));
    let counting = [Intel8086, Bullfrog, ScummVm, Snes, GameBoy, Lynx, SnesLoRom];
    assert_eq!(rnc::hazards(&pack(&words, new()), &UnpackOptions::new(), None), Ok(Vec::new()));
    assert_eq!(refusing(&pack(&words, new().chunk_count(0)), "chunk-count"), counting);
    assert_eq!(refusing(&pack(&words, new().chunk_count(9)), "chunk-count"), counting);
    assert_eq!(refusing(&pack(&words, new().chunk_size(10)), "chunk-count"), counting);
    assert_eq!(refusing(&pack(&words, new().method(Method::Two)), "method"), [KeeperFx, Mips]);
    assert_eq!(refusing(&pack(&words, new().key(1)), "key"), Target::ALL[2..]);
    assert_eq!(refusing(&pack(&words, new().format(Format::Old)), "format"), Target::ALL);
    assert_eq!(refusing(&pack(&noise(1, 99, 256), new()), "does-not-shrink"), [Bullfrog, KeeperFx]);
    assert_eq!(refusing(&pack(&[0; 65_536], new()), "bank"), []);
    assert_eq!(refusing(&pack(&[0; 65_537], new()), "bank"), [Snes, SnesLoRom]);
}

#[test]
fn verdicts_that_running_the_routines_decided() {
    let (new, words) = (PackOptions::new, text(1, 3000));
    let second = || new().method(Method::Two);
    assert_eq!(refusing(&pack(&words, second().chunk_count(0)), "chunk-count"), [Bullfrog]);
    assert_eq!(refusing(&pack(&[], new()), "does-not-shrink"), [Intel8086, Bullfrog, KeeperFx]);
    for (len, too_small) in
        [(24_576, &[][..]), (24_577, &[GameBoy]), (2 << 20, &[Intel8086, GameBoy, MegaDrive, Lynx])]
    {
        assert_eq!(refusing(&pack(&vec![0; len], new().level(Level::Fast)), "memory"), too_small);
    }
    for (len, too_small) in [(16_384, &[][..]), (16_385, &[GameBoy]), (32_769, &[GameBoy, SnesLoRom])] {
        assert_eq!(refusing(&pack(&text(1, 20_000), new().pad_to(len)), "bank"), too_small);
    }

    let wrapped = |format| {
        let hazards =
            rnc::hazards(&pack(&words, second().format(format)), &UnpackOptions::new().format(format), None);
        hazards.unwrap().into_iter().find(|hazard| hazard.rule == "signature").unwrap().targets
    };
    assert_eq!(wrapped(Format::ChangedSignature(*b"ERZ")), &Target::ALL[..5]);
    assert_eq!([Format::NoSignature, Format::NoHeader].map(wrapped), [Target::ALL; 2]);

    // 993 packed bytes are moved as 1,024, which a payload of 1,012 has no room for.
    let barely = |len| pack(&vec![0; len], new().pad_to(18 + 993).leeway(0));
    assert_eq!(refusing(&barely(1012), "does-not-shrink"), [Motorola68000]);
    assert_eq!(refusing(&barely(1022), "does-not-shrink"), []);
}

#[test]
fn rules_that_only_other_packers_break() {
    let mut wide = [0; 17];
    wide[1] = 1;
    let stream = Stream::new().chunk([&wide, &[], &[]], 1).bits("0").literals(b"a").finish(b"a", 1);
    assert_eq!(refusing(&stream, "classes"), [&Target::ALL[..3], &Target::ALL[4..]].concat());

    let stream =
        Stream::new().chunk([&[], &[], &[]], 0).chunk([&[0, 1], &[], &[]], 1).bits("0").literals(b"a");
    assert_eq!(refusing(&stream.finish(b"a", 2), "group-count"), Target::ALL);

    let stream = three_letters().chunk([&[], &[], &[]], 1).bits("1").literals(b"b").finish(b"aaab", 2);
    assert_eq!(refusing(&stream, "last-chunk"), [KeeperFx]);

    // One literal, and a match of 32,752: class 15 and 14 more bits.
    let mut lengths = [0; 16];
    lengths[15] = 1;
    let stream = Stream::new().chunk([&[1, 1], &[1], &lengths], 2).bits("1").literals(b"a").bits("00");
    let stream = stream.number(32_750 - 16_384, 14).bits("0").finish(&[b'a'; 32_753], 1);
    assert_eq!(refusing(&stream, "chunk-size"), [Intel8086]);

    // Method 2: a literal, a match of 256 at distance 1, and the end mark.
    let mut stream =
        [&b"RNC\x02\0\0\x01\x01"[..], &[0; 9], &[1, 0b0001_1110, 0, 248, 0, 0b1111_0000, 0]].concat();
    reseal(&mut stream);
    assert_eq!(refusing(&stream, "match-length"), [Snes, GameBoy, Lynx, SnesLoRom]);
}

#[test]
fn leeway_is_judged_by_unpacking_in_place() {
    let in_place = [Motorola68000, Intel8086, Bullfrog];
    // The tail grows as it is packed, so the output would catch up with the input.
    let payload = [vec![0; 9000], noise(1, 4000, 256)].concat();
    let options = PackOptions::new().method(Method::Two);
    let stream = pack(&payload, options.clone());
    let strict = rnc::inspect(&stream, &UnpackOptions::new()).unwrap().strict_leeway as u8;
    assert!(strict > 20 && stream[16] == strict + 2);
    assert_eq!(refusing(&pack(&payload, options.clone().leeway(strict)), "leeway"), []);
    assert_eq!(refusing(&pack(&payload, options.clone().leeway(strict - 9)), "leeway"), in_place);
    assert_eq!(refusing(&pack(&payload, options.leeway(254)), "leeway"), [Motorola68000]);
}

#[test]
fn a_recipe_finds_the_settings() {
    let payload = structured(5, 60_000, 13);
    let find = |options: PackOptions| rnc::recipe(&pack(&payload, options), &UnpackOptions::new()).unwrap();
    let propack = || PackOptions::new().level(Level::ProPack);
    let recipe = find(propack().window(1024).chunk_count(0));
    assert_eq!((recipe.level, recipe.window, recipe.chunk_count), (Level::ProPack, Some(1024), Some(0)));
    assert_eq!(recipe.difference, None);
    for dialect in [Dialect::Standard, Dialect::FirstLongest] {
        let recipe = find(propack().method(Method::Two).dialect(dialect));
        assert_eq!((recipe.dialect, recipe.difference), (dialect, None));
    }
    assert_eq!(find(PackOptions::new().level(Level::Fast)).level, Level::Fast);
    assert!(find(PackOptions::new().chunk_size(777)).difference.is_some_and(|at| at.position <= 777));
}

#[test]
fn a_narrow_window_is_seen_only_where_it_held_the_packer_back() {
    let window = |payload: &[u8], options| rnc::narrow_window(&pack(payload, options), &UnpackOptions::new());
    let words = text(1, 50_000);
    assert_eq!(window(&words, PackOptions::new().level(Level::ProPack).window(16_384)), Ok(Some(16_384)));
    assert_eq!(window(&words, PackOptions::new().window(1024)), Ok(Some(1024)));
    assert_eq!(window(&words, PackOptions::new()), Ok(None));
    assert_eq!(window(&[0; 50_000], PackOptions::new()), Ok(None));
}

#[test]
fn the_scanner_tells_streams_from_look_alikes() {
    let words = text(1, 700);
    let good = pack(&words, PackOptions::new());
    let mut broken = good.clone();
    broken[50] ^= 1;
    let parts = [
        b"the letters RNC in text".to_vec(),
        good.clone(),
        broken,
        pack(&words, PackOptions::new().key(7)),
        pack(&words, PackOptions::new().format(Format::Old)),
        [b"RNC\x01".to_vec(), vec![0; 30]].concat(),
        good[..60].to_vec(),
    ];
    let found: Vec<_> = rnc::scan(&parts.concat(), &UnpackOptions::new()).collect();
    let offsets = (1..parts.len()).map(|count| parts[..count].concat().len());
    assert!(found.iter().map(|candidate| candidate.offset).eq(offsets));
    let outcomes: Vec<_> = found.into_iter().map(|candidate| candidate.payload).collect();
    assert!(
        matches!(&outcomes[..], [
            Ok(new), Err(Error::PackedCrc { .. }), Err(Error::KeyNeeded), Ok(old),
            Err(Error::Unconfirmed { .. }), Err(Error::StreamCutShort { .. }),
        ] if *new == words && *old == words),
        "{outcomes:?}"
    );
}

#[test]
fn a_stream_behind_a_megabyte_of_false_signatures_is_found() {
    // Each claims half the image, which a plain scanner would checksum again and again.
    let false_start = b"RNC\x01\0\x10\0\0\0\x08\0\0\x12\x34\x56\x78";
    let image = [false_start.repeat(1 << 16), pack(&text(1, 700), PackOptions::new())].concat();
    let good = rnc::scan(&image, &UnpackOptions::new()).filter(|candidate| candidate.payload.is_ok());
    assert_eq!(good.map(|candidate| candidate.offset).collect::<Vec<_>>(), [1 << 20]);
}
