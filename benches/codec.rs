//! Criterion benchmarks on the samples in `corpus`, for seeing what a change does. They need no peer.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rnc::{Level, Method, PackOptions};
use std::path::Path;

fn samples() -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/plain");
    folder.read_dir().unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect()
}

fn codec(criterion: &mut Criterion) {
    let payloads = samples();
    for method in [Method::One, Method::Two] {
        let mut group = criterion.benchmark_group(format!("method {}", method as u8));
        group
            .sample_size(10)
            .throughput(Throughput::Bytes(payloads.iter().map(|payload| payload.len() as u64).sum()));
        let pack_all = |level| {
            let options = PackOptions::new().method(method).level(level);
            Vec::from_iter(payloads.iter().map(|payload| rnc::pack(payload, &options).unwrap()))
        };
        for level in [Level::Fast, Level::ProPack, Level::Normal, Level::Max] {
            group.bench_function(format!("pack {level:?}"), |bencher| bencher.iter(|| pack_all(level)));
        }
        let streams = pack_all(Level::ProPack);
        let unpack_all = || Vec::from_iter(streams.iter().map(|stream| rnc::unpack(stream).unwrap()));
        group.bench_function("unpack", |bencher| bencher.iter(unpack_all));
        group.finish();
    }
}

criterion_group!(benches, codec);
criterion_main!(benches);
