//! The library on one thread, checksums on.

use crate::peer::{self, Peer};
use crate::shared::{self, Row};
use crate::timing::{in_turns, seconds};
use crate::{chart, payloads, table_head};
use rnc::{Level, Method, PackOptions, UnpackOptions};
use std::hint::black_box;

const LEVELS: [(&str, Level); 4] =
    [("fast", Level::Fast), ("propack", Level::ProPack), ("normal", Level::Normal), ("max", Level::Max)];

/// What is timed in turns with others. It returns its seconds.
type Job<'a> = &'a dyn Fn() -> f64;

fn plain_rows(set: &str, method: u8) -> Option<Vec<Row>> {
    let Some(rows) = shared::rows(set) else {
        println!("(The set {set} is not here.)\n");
        return None;
    };
    Some(rows.into_iter().filter(|row| row.kind == "plain" && row.method == method).collect())
}

fn payloads_of(rows: &[Row]) -> Vec<Vec<u8>> {
    rows.iter().map(|row| rnc::unpack(&row.read()).unwrap()).collect()
}

fn megabytes(payloads: &[Vec<u8>]) -> f64 {
    payloads.iter().map(Vec::len).sum::<usize>() as f64 / 1e6
}

fn packed_bytes(payloads: &[Vec<u8>], options: &PackOptions) -> usize {
    payloads.iter().map(|payload| rnc::pack(payload, options).unwrap().len()).sum()
}

fn seconds_to_unpack(streams: &[Vec<u8>], options: &UnpackOptions) -> f64 {
    seconds(|| streams.iter().for_each(|stream| drop(black_box(rnc::unpack_with(stream, options).unwrap()))))
}

pub fn unpack() {
    table_head(&["Streams", "rnc, MB/s", "x libancient", "x libdeflate"]);
    for (set, method) in [("steel-sky", 1), ("amiga", 1), ("amiga", 2)] {
        let Some(rows) = plain_rows(set, method) else { continue };
        let streams: Vec<_> = rows.iter().map(Row::read).collect();
        let payloads = payloads_of(&rows);
        let ancient = Peer::library("ancient", &streams);
        let deflate = Peer::library("deflate", &payloads);
        let jobs: [Job; 3] =
            [&|| seconds_to_unpack(&streams, &UnpackOptions::new()), &|| ancient.own_seconds(&[]), &|| {
                deflate.own_seconds(&["0"])
            }];
        let [own, ancient, deflate] = in_turns(9, jobs, |job| megabytes(&payloads) / job());
        println!(
            "| {set}, method {method} | {own:.0} | {} | {:.2} |",
            own.over(&ancient),
            own.over(&deflate)
        );
    }
}

/// Unpacking with a key, and finding it, against unpacking the same payloads without one.
pub fn keys() {
    const KEY: u16 = 0x1234;

    let Some(rows) = plain_rows("steel-sky", 1) else { return };
    let payloads = payloads_of(&rows);
    let reading = &UnpackOptions::new().key(KEY);
    table_head(&["Method", "Keyed speed against plain", "Finding the key, in decodes"]);
    for method in [Method::One, Method::Two] {
        let options = PackOptions::new().method(method).level(Level::ProPack);
        let [plain, keyed] = [0, KEY].map(|key| {
            Vec::from_iter(
                payloads.iter().map(|payload| rnc::pack(payload, &options.clone().key(key)).unwrap()),
            )
        });
        let find = |stream: &Vec<u8>| drop(black_box(rnc::Keys::find(stream, reading).unwrap()));
        let jobs: [Job; 3] =
            [&|| seconds_to_unpack(&plain, reading), &|| seconds_to_unpack(&keyed, reading), &|| {
                seconds(|| keyed.iter().for_each(find))
            }];
        let [plain, keyed, finding] = in_turns(9, jobs, |job| job());
        println!("| {} | {:.2} | {} |", method as u8, plain.over(&keyed), finding.over(&plain));
    }
}

pub fn pack() {
    let Some(rows) = plain_rows("steel-sky", 1) else { return };
    let payloads = &payloads_of(&rows);
    let shipped: usize = rows.iter().map(|row| row.read().len()).sum();
    let c_program = peer::path("RNC_C_PROPACK");
    let c_propack = Peer::new(c_program.clone(), payloads);
    let starting = Peer::new(c_program, &vec![vec![0; 64]; payloads.len()]);
    let sfc_comp = Peer::new(peer::path("RNC_SFC_COMP"), payloads);
    let deflate = Peer::library("deflate", payloads);
    let sizes = LEVELS.map(|_| std::cell::Cell::new(0));
    let own = |nth: usize| {
        seconds(|| sizes[nth].set(packed_bytes(payloads, &PackOptions::new().level(LEVELS[nth].1))))
    };
    let jobs: [Job; 8] = [
        &|| own(0),
        &|| own(1),
        &|| own(2),
        &|| own(3),
        &|| c_propack.seconds_to_pack_each() - starting.seconds_to_pack_each(),
        &|| sfc_comp.seconds_to_pack_all(),
        &|| deflate.own_seconds(&["6"]),
        &|| deflate.own_seconds(&["10"]),
    ];
    let speeds = in_turns(3, jobs, |job| megabytes(payloads) / job());

    table_head(&[
        "Packer",
        "Bytes",
        "Against shipped",
        "MB/s",
        "x C ProPack",
        "x sfc-comp",
        "x libdeflate 6",
        "x libdeflate 10",
    ]);
    let ours = LEVELS.iter().zip(&sizes).map(|((name, _), size)| (*name, size.get()));
    let packers =
        ours.chain([("C ProPack", c_propack.packed_bytes()), ("sfc-comp", sfc_comp.packed_bytes())]);
    let mut points = Vec::new();
    for (nth, (name, bytes)) in packers.enumerate().filter(|(_, (_, bytes))| *bytes > 0) {
        let change = 100.0 * (bytes as f64 / shipped as f64 - 1.0);
        let speed = &speeds[nth];
        let ratios: Vec<_> =
            speeds[LEVELS.len()..].iter().map(|peer| format!("{:.2}", speed.over(peer))).collect();
        println!("| {name} | {bytes} | {change:+.2}% | {speed:.2} | {} |", ratios.join(" | "));
        points.push(chart::Point { name, bytes, speed: speed.median(), ours: nth < LEVELS.len() });
    }
    if let Some(path) = std::env::var_os("RNC_CHART") {
        std::fs::write(path, chart::svg(&points)).unwrap();
    }
}

/// Against the shipped sizes, and those that the list gives for sfc-comp.
pub fn amiga_sizes() {
    let [Some(one), Some(two)] = [1, 2].map(|method| plain_rows("amiga", method)) else { return };
    table_head(&["Method", "Level", "Bytes", "Against shipped", "Against sfc-comp"]);
    for (method, mut rows, last) in [(Method::One, one, 3), (Method::Two, two, 2)] {
        rows.retain(|row| row.sfc_comp_bytes.is_some());
        let shipped = rows.iter().map(|row| rnc::Header::parse(&row.read()).unwrap().stream_len()).sum();
        let totals: [usize; 2] = [shipped, rows.iter().filter_map(|row| row.sfc_comp_bytes).sum()];
        for &(name, level) in LEVELS[..=last].iter().filter(|(_, level)| *level != Level::ProPack) {
            let bytes = packed_bytes(&payloads_of(&rows), &PackOptions::new().method(method).level(level));
            let [shipped, peer] = totals.map(|total| 100.0 * (bytes as f64 / total as f64 - 1.0));
            println!("| {} | {name} | {bytes} | {shipped:+.2}% | {peer:+.2}% |", method as u8);
        }
    }
}

/// The time for 2 MB over the time for 0.2 MB.
pub fn scaling() {
    const LARGE: usize = 2_000_000;

    let kinds = [
        ("Zeros", vec![0; LARGE]),
        ("Period 3", payloads::periodic(LARGE, 3)),
        ("Two letters", payloads::noise(1, LARGE, 2)),
        ("Noise", payloads::noise(1, LARGE, 256)),
    ];
    table_head(&[&["Level", "Method"][..], &kinds.each_ref().map(|(name, _)| *name)].concat());
    for (name, level) in LEVELS {
        for method in [Method::One, Method::Two] {
            let options = PackOptions::new().level(level).method(method);
            let cells = kinds.each_ref().map(|(_, payload)| {
                let pack =
                    |&len: &usize| seconds(|| drop(black_box(rnc::pack(&payload[..len], &options).unwrap())));
                let [small, large] = in_turns(3, [LARGE / 10, LARGE], pack);
                format!("{} at {:.1}", large.over(&small), LARGE as f64 / 1e6 / large.median())
            });
            println!("| {name} | {} | {} |", method as u8, cells.join(" | "));
        }
    }
}
