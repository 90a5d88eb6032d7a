//! Whatever is packed comes back, and stays inside the games' limits.

use crate::common::payloads::{noise, periodic, structured, text};
use crate::common::reference::{self, Decoded};
use crate::common::shared_path;
use crate::{LEVELS, METHODS, check, every_setting};
use quickcheck::{Arbitrary, Gen};
use rnc::{Dialect, Error, Format, Header, Keys, Level, Method, PackOptions, UnpackOptions};

/// A payload and a valid set of options.
#[derive(Clone, Debug)]
struct Case {
    seed: u64,
    len: usize,
    piece_bits: usize,
    level: Level,
    dialect: Dialect,
    method: Method,
    format: Format,
    key: u16,
    lock: bool,
    window: usize,
    chunk_size: usize,
    max_match: usize,
}

impl Arbitrary for Case {
    fn arbitrary(g: &mut Gen) -> Self {
        use Dialect::{EveryPosition, FirstLongest, Standard, WholeWord};
        fn one_of<T: Copy>(g: &mut Gen, values: &[T]) -> T {
            *g.choose(values).unwrap()
        }
        let mut case = Self {
            seed: u64::arbitrary(g),
            len: usize::arbitrary(g) % one_of(g, &[4, 40, 600, 600, 5000, 5000, 80_000]),
            piece_bits: one_of(g, &[3, 6, 13]),
            level: one_of(g, &LEVELS),
            dialect: one_of(g, &[Standard, FirstLongest, WholeWord, EveryPosition]),
            method: one_of(g, &METHODS),
            format: Format::Standard,
            key: u16::arbitrary(g) * u16::from(bool::arbitrary(g)),
            lock: bool::arbitrary(g),
            window: one_of(g, &[1, 2, 100, 1024, 4096, 32_768, 32_768, 32_768]),
            chunk_size: one_of(g, &[1, 3, 500, 12_288, 32_752, 32_752, 32_752]),
            max_match: one_of(g, &[2, 3, 18, 255, 4096, 4096, 4096]),
        };
        match u8::arbitrary(g) % 12 {
            0 => case.format = Format::ChangedSignature(*b"..."),
            1 => (case.format, case.method) = (Format::NoSignature, Method::Two),
            2 => (case.format, case.method) = (Format::NoHeader, Method::Two),
            3 => (case.method, case.key, case.lock) = (Method::Stored, 0, false),
            4 | 5 => (case.format, case.key, case.lock) = (Format::Old, 0, false),
            _ => {}
        }
        if case.method == Method::Two {
            (case.window, case.max_match) = (case.window.min(4096), case.max_match.min(255));
        }
        if case.level == Level::Max || case.chunk_size < 10 {
            case.len %= 6000;
        }
        case
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let case = self.clone();
        Box::new(self.len.shrink().map(move |len| Self { len, ..case.clone() }))
    }
}

impl Case {
    fn payload(&self) -> Vec<u8> {
        structured(self.seed, self.len, self.piece_bits)
    }

    fn options(&self) -> PackOptions {
        let style = PackOptions::new().method(self.method).format(self.format).key(self.key).lock(self.lock);
        let limits = style.window(self.window).chunk_size(self.chunk_size).max_match(self.max_match);
        limits.level(self.level).dialect(self.dialect)
    }

    fn reading(&self) -> UnpackOptions {
        UnpackOptions::new().format(self.format).key(self.key)
    }

    /// `None` for the one payload that a format cannot hold.
    fn pack(&self) -> Option<Vec<u8>> {
        match rnc::pack(&self.payload(), &self.options()) {
            Err(Error::LiteralRunTooLong { .. }) if self.format == Format::Old => None,
            stream => Some(stream.unwrap()),
        }
    }
}

fn largest_chunk(decoded: &Decoded) -> usize {
    let ends = decoded.chunks.iter().skip(1).copied().chain([decoded.payload.len()]);
    decoded.chunks.iter().zip(ends).map(|(start, end)| end - start).max().unwrap()
}

#[test]
fn every_option_round_trips_within_its_limits() {
    fn property(case: Case) {
        let Some(stream) = case.pack() else { return };
        assert!(rnc::unpack_with(&stream, &case.reading()).unwrap() == case.payload());
        assert!(Some(&stream) == case.pack().as_ref(), "the same input gave other bytes");
        let found = rnc::inspect(&stream, &case.reading()).unwrap();
        let limits_are_widths =
            (case.format, case.method, case.level) == (Format::Old, Method::Two, Level::ProPack);
        assert!(
            limits_are_widths
                || found.farthest_distance <= case.window && found.longest_match <= case.max_match
        );
        assert!(found.largest_chunk <= case.chunk_size);
        assert_eq!((found.header.locked, found.header.keyed), (case.lock, case.key != 0));
        if case.format == Format::Old && case.len > 0 {
            assert!(rnc::unpack(&stream).unwrap() == case.payload(), "the old format was not recognised");
        }
        if case.format != Format::Standard || case.method == Method::Stored {
            return;
        }
        let decoded = reference::decode(&stream, case.key).unwrap();
        assert!(decoded.payload == case.payload());
        assert_eq!(largest_chunk(&decoded), found.largest_chunk);
        assert_eq!(stream[17], decoded.chunks.len() as u8);
        if case.level != Level::ProPack {
            let margin = if case.method == Method::Two { 2 } else { 0 };
            assert_eq!(usize::from(stream[16]), (decoded.strict_leeway + margin).min(255));
        }
    }
    check(1200, property as fn(Case));
}

#[test]
fn the_key_is_always_among_those_recovered() {
    fn property(case: Case) {
        let Some(stream) = case.pack().filter(|_| case.key != 0) else { return };
        let keys = Keys::find(&stream, &case.reading()).unwrap();
        assert!(keys.iter().any(|key| key == case.key));
        for key in keys.iter().take(8) {
            let payload = rnc::unpack_with(&stream, &case.reading().key(key)).unwrap();
            assert_eq!(keys.same_payload(key, case.key), payload == case.payload());
        }
    }
    check(200, property as fn(Case));
}

#[test]
fn padding_gives_the_exact_length_or_says_that_it_cannot() {
    fn property(case: Case, extra: u8) {
        let Some(wanted) = case.pack().map(|stream| stream.len() + usize::from(extra)) else { return };
        match rnc::pack(&case.payload(), &case.options().pad_to(wanted)) {
            Err(Error::CannotPad { .. }) if case.format == Format::Old || case.method == Method::Stored => {}
            stream => {
                let stream = stream.unwrap();
                assert_eq!(stream.len(), wanted);
                assert!(rnc::unpack_with(&stream, &case.reading()).unwrap() == case.payload());
                let found = rnc::inspect(&stream, &case.reading()).unwrap();
                assert!(found.farthest_distance <= case.window && found.largest_chunk <= case.chunk_size);
            }
        }
    }
    check(300, property as fn(Case, u8));
}

#[test]
fn max_is_never_larger_than_normal_or_propack() {
    fn property(seed: u64, len: u16, method_two: bool) {
        let payload = structured(seed, usize::from(len) % 8000, 7);
        let options = PackOptions::new().method(METHODS[usize::from(method_two)]);
        let [_, normal, max, propack] =
            LEVELS.map(|level| rnc::pack(&payload, &options.clone().level(level)).unwrap());
        assert!(max.len() <= normal.len());
        let hazards = rnc::hazards(&propack, &UnpackOptions::new(), None).unwrap();
        assert!(max.len() <= propack.len() || hazards.iter().any(|hazard| hazard.rule == "last-chunk"));
    }
    check(100, property as fn(u64, u16, bool));
}

/// Checks the rules that every payload can meet, and returns those of the others that the stream breaks.
fn pack_and_judge(payload: &[u8], options: &PackOptions) -> Vec<&'static str> {
    let stream = rnc::pack(payload, options).unwrap();
    assert!(rnc::unpack(&stream).unwrap() == payload, "{options:?}");
    let hazards = rnc::hazards(&stream, &UnpackOptions::new(), None).unwrap();
    let rules = hazards.iter().map(|hazard| hazard.rule);
    rules.filter(|rule| !["method", "bank", "memory", "window", "does-not-shrink"].contains(rule)).collect()
}

fn is_propack(options: &PackOptions) -> bool {
    *options == options.clone().level(Level::ProPack)
}

#[test]
fn edge_payloads_are_game_safe() {
    let lengths = [0, 1, 2, 3, 17, 18, 19, 32_751, 32_752, 32_753];
    let payloads = lengths.into_iter().flat_map(|len| [vec![0; len], noise(1, len, 256), periodic(len, 3)]);
    for payload in payloads {
        for options in every_setting() {
            let broken = pack_and_judge(&payload, &options);
            // Method 2's flag bits make noise grow at its end, which no leeway can cover.
            let grows = options == options.clone().method(Method::Two) && broken == ["leeway"];
            assert!(
                broken.is_empty() || grows || is_propack(&options),
                "{} {options:?} {broken:?}",
                payload.len()
            );
        }
    }
}

#[test]
fn the_awkward_payloads_round_trip() {
    let Some(folder) = shared_path("awkward") else { return };
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        for options in every_setting() {
            let broken = pack_and_judge(&std::fs::read(&path).unwrap(), &options);
            assert!(
                broken.iter().all(|&rule| rule == "leeway") || is_propack(&options),
                "{path:?} {broken:?}"
            );
        }
    }
}

#[test]
fn eight_megabytes_fit_in_255_chunks() {
    let mut payload = structured(1, 255 * 32_752, 15);
    payload[8_300_000..].fill(0);
    for method in METHODS {
        for level in [Level::Fast, Level::Normal] {
            assert_eq!(pack_and_judge(&payload, &PackOptions::new().method(method).level(level)), [""; 0]);
        }
    }
    payload.push(0);
    assert_eq!(pack_and_judge(&payload, &PackOptions::new().level(Level::Fast)), ["chunk-count"]);
}

#[test]
fn segments_join_up_and_threads_do_not_change_the_bytes() {
    let payload = structured(2, 600_000, 12);
    let old = PackOptions::new().method(Method::Two).format(Format::Old);
    for options in [PackOptions::new(), PackOptions::new().method(Method::Two), old] {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| rnc::pack(&payload, &options).unwrap())
        });
        assert!(one == three && rnc::unpack(&one).unwrap() == payload);
    }
}

#[test]
fn trailing_bytes_and_junk_in_the_header_change_nothing() {
    let payload = text(1, 40_000);
    for options in every_setting().filter(is_propack) {
        let mut stream = rnc::pack(&payload, &options).unwrap();
        let len = stream.len();
        stream[16..18].copy_from_slice(&[0xFF, 0]);
        stream.extend(b"RNC\x01 trailing");
        assert!(rnc::unpack(&stream).unwrap() == payload);
        assert_eq!(Header::parse(&stream).unwrap().stream_len(), len);
    }
}

/// The least bits of any method 2 parse, by trying every token at every position.
fn least_method2_bits(payload: &[u8]) -> usize {
    const DISTANCE_BITS: [usize; 16] = [1, 3, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 6];
    let mut bits = vec![0; payload.len() + 1];
    for at in (0..payload.len()).rev() {
        let blocks =
            (12..=72.min(payload.len() - at)).step_by(4).map(|count| 9 + 8 * count + bits[at + count]);
        let mut best = blocks.fold(9 + bits[at + 1], usize::min);
        for distance in 1..=at.min(4096) {
            let longest =
                (at..payload.len()).take(255).take_while(|&i| payload[i] == payload[i - distance]).count();
            for length in 2 + usize::from(distance > 256)..=longest {
                let opening = [3, 4, 4, 4, 5, 5, 5].get(length - 2).unwrap_or(&12);
                let high = if length == 2 { 0 } else { DISTANCE_BITS[(distance - 1) / 256] };
                best = best.min(opening + high + 8 + bits[at + length]);
            }
        }
        bits[at] = best;
    }
    bits[0]
}

#[test]
fn the_default_method_2_parse_is_optimal() {
    fn property(seed: u64, len: u16) {
        let payload = structured(seed, usize::from(len) % 5000, 2 + seed as usize % 7);
        let stream = rnc::pack(&payload, &PackOptions::new().method(Method::Two)).unwrap();
        let (flags, end_mark) = (2, 13);
        assert_eq!(stream.len() - 18, (flags + least_method2_bits(&payload) + end_mark).div_ceil(8));
    }
    check(60, property as fn(u64, u16));
}
