//! The library on one thread, checksums on.

use crate::peer::{self, Packed};
use crate::shared::{self, Row};
use crate::{best_of, chart, payloads, table_head};
use rnc::{Level, Method, PackOptions, UnpackOptions};
use std::hint::black_box;

/// Each level, and the passes that it is worth.
const LEVELS: [(&str, Level, usize); 4] = [
    ("fast", Level::Fast, 5),
    ("propack", Level::ProPack, 5),
    ("normal", Level::Normal, 5),
    ("max", Level::Max, 1),
];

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

fn pack_all(payloads: &[Vec<u8>], options: &PackOptions, passes: usize) -> Packed {
    let mut bytes = 0;
    let seconds =
        best_of(passes, || bytes = payloads.iter().map(|it| rnc::pack(it, options).unwrap().len()).sum());
    Packed { bytes, seconds }
}

fn times(peer: Option<f64>, own: f64) -> String {
    peer.map_or("-".into(), |peer| format!("{:.1} x", peer / own))
}

pub fn unpack() {
    let sets = [("steel-sky", 1), ("amiga", 1), ("amiga", 2)];
    let lines = sets.into_iter().filter_map(|(set, method)| {
        let rows = plain_rows(set, method)?;
        let (streams, size) = (Vec::from_iter(rows.iter().map(Row::read)), megabytes(&payloads_of(&rows)));
        let peer = peer::libancient(&streams);
        let own =
            best_of(15, || streams.iter().for_each(|stream| drop(black_box(rnc::unpack(stream).unwrap()))));
        let peer_speed = peer.map_or("-".into(), |seconds| format!("{:.0}", size / seconds));
        Some(format!("| {set}, method {method} | {:.0} | {peer_speed} | {} |", size / own, times(peer, own)))
    });
    let lines: Vec<_> = lines.collect();
    table_head(&["Set", "rnc, MB/s", "libancient, MB/s", "Ratio"]);
    lines.iter().for_each(|line| println!("{line}"));
}

/// Unpacking with a key, and finding it, against unpacking the same payloads without one.
pub fn keys() {
    const KEY: u16 = 0x1234;
    let Some(rows) = plain_rows("steel-sky", 1) else { return };
    let (payloads, reading) = (payloads_of(&rows), UnpackOptions::new().key(KEY));
    table_head(&["Method", "Keyed speed against plain", "Finding the key, in decodes"]);
    for method in [Method::One, Method::Two] {
        let options = PackOptions::new().method(method).level(Level::ProPack);
        let [plain, keyed] = [0, KEY].map(|key| {
            Vec::from_iter(payloads.iter().map(|it| rnc::pack(it, &options.clone().key(key)).unwrap()))
        });
        let unpack = |streams: &[Vec<u8>]| {
            best_of(15, || {
                streams.iter().for_each(|it| drop(black_box(rnc::unpack_with(it, &reading).unwrap())))
            })
        };
        let (plain_time, keyed_time) = (unpack(&plain), unpack(&keyed));
        let finding = best_of(15, || {
            keyed.iter().for_each(|it| drop(black_box(rnc::Keys::find(it, &reading).unwrap())))
        });
        println!(
            "| {} | {:.0}% | {:.1} |",
            method as u8,
            100.0 * plain_time / keyed_time,
            finding / plain_time
        );
    }
}

pub fn pack() {
    let Some(rows) = plain_rows("steel-sky", 1) else { return };
    let payloads = payloads_of(&rows);
    let shipped: usize = rows.iter().map(|row| row.read().len()).sum();
    let peers = [("C ProPack", peer::c_propack(&payloads)), ("sfc-comp", peer::sfc_comp(&payloads))];
    let own = LEVELS.map(|(name, level, passes)| {
        (name, Some(pack_all(&payloads, &PackOptions::new().level(level), passes)))
    });

    table_head(&["Packer", "Bytes", "Against shipped", "MB/s", "Against the C ProPack", "Against sfc-comp"]);
    let mut points = Vec::new();
    for (index, (name, packed)) in own.into_iter().chain(peers).enumerate() {
        let Some(Packed { bytes, seconds }) = packed else { continue };
        let (change, speed) = (100.0 * (bytes as f64 / shipped as f64 - 1.0), megabytes(&payloads) / seconds);
        let [first, second] = peers.map(|(_, peer)| times(peer.map(|peer| peer.seconds), seconds));
        println!("| {name} | {bytes} | {change:+.2}% | {speed:.2} | {first} | {second} |");
        points.push(chart::Point { name, bytes, speed, ours: index < LEVELS.len() });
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
        for &(name, level, _) in LEVELS[..=last].iter().filter(|it| it.1 != Level::ProPack) {
            let bytes =
                pack_all(&payloads_of(&rows), &PackOptions::new().method(method).level(level), 1).bytes;
            let [shipped, peer] = totals.map(|total| 100.0 * (bytes as f64 / total as f64 - 1.0));
            println!("| {} | {name} | {bytes} | {shipped:+.2}% | {peer:+.2}% |", method as u8);
        }
    }
}

/// The time for 8 MB over the time for 0.8 MB.
pub fn scaling() {
    const LARGE: usize = 8_000_000;
    let kinds = [
        ("zeros", vec![0; LARGE]),
        ("period 3", payloads::periodic(LARGE, 3)),
        ("two letters", payloads::noise(1, LARGE, 2)),
        ("noise", payloads::noise(1, LARGE, 256)),
    ];
    table_head(&[&["Level", "Method"][..], &kinds.each_ref().map(|kind| kind.0)].concat());
    for (name, level, passes) in LEVELS {
        for method in [Method::One, Method::Two] {
            let options = PackOptions::new().level(level).method(method);
            let cells = kinds.each_ref().map(|(_, payload)| {
                let [small, large] = [LARGE / 10, LARGE]
                    .map(|len| pack_all(&[payload[..len].to_vec()], &options, passes.min(2)).seconds);
                format!("{:.1} x ({:.1} MB/s)", large / small, LARGE as f64 / 1e6 / large)
            });
            println!("| {name} | {} | {} |", method as u8, cells.join(" | "));
        }
    }
}
