//! Measures rnc beside whichever peers it is given, and prints Markdown. See docs/benchmarks.md.
//!
//! `cargo bench --bench peers [-- PART...]`

mod chart;
mod codec;
mod edits;
mod games;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/common/payloads.rs"]
mod payloads;
mod peer;
mod pictures;
mod process;
mod searches;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/common/shared.rs"]
mod shared;
mod timing;

const PARTS: [(&str, fn()); 13] = [
    ("unpack", codec::unpack),
    ("keys", codec::keys),
    ("pack", codec::pack),
    ("amiga", codec::amiga_sizes),
    ("scaling", codec::scaling),
    ("threads", process::threads),
    ("start-up", process::start_up),
    ("image", process::image),
    ("growth", games::growth),
    ("zipped-cd", games::zipped_cd),
    ("searches", searches::all),
    ("edits", edits::all),
    ("pictures", pictures::detection),
];

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().expect("no pool has started yet");
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for name in &wanted {
        assert!(PARTS.iter().any(|part| part.0 == name), "the parts are {:?}", PARTS.map(|part| part.0));
    }
    for (name, run) in
        PARTS.into_iter().filter(|part| wanted.is_empty() || wanted.iter().any(|name| name == part.0))
    {
        println!("\n## {name}\n");
        run();
    }
}

fn table_head(titles: &[&str]) {
    println!("| {} |\n|{}", titles.join(" | "), "---|".repeat(titles.len()));
}
