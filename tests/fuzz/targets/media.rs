//! Damages a disk, a CD, a dump or a program. It must still build unchanged, and an edit that it takes must be found in
//! the result.
//!
//! The images are too large to mutate whole, so they come from the folder `RNC_FUZZ_IMAGES`.
#![no_main]

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use rnc::game::{self, BuildOptions, Game, Memory, Project, ReadOptions, Source};
use std::sync::LazyLock;

const BLOCK: usize = 512;

/// Where an Amiga block has its checksum.
const AMIGA_SUM: usize = 20;

/// Each image, and its blocks that are not blank.
static IMAGES: LazyLock<Vec<(Vec<u8>, Vec<usize>)>> = LazyLock::new(|| {
    let folder = std::fs::read_dir(std::env::var_os("RNC_FUZZ_IMAGES").expect("RNC_FUZZ_IMAGES")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let with_blocks = |image: Vec<u8>| {
        let blocks =
            image.chunks(BLOCK).enumerate().filter(|(_, block)| block.iter().any(|&it| it != block[0]));
        let blocks = blocks.map(|(number, _)| number * BLOCK).collect();
        (image, blocks)
    };
    paths.iter().map(|path| with_blocks(std::fs::read(path).unwrap())).collect()
});

#[derive(Debug, Arbitrary)]
struct Input {
    image: u8,
    cut: Option<u32>,
    asset: u8,
    growth: u16,
    /// A block, a place in it, the new byte, and whether to mend the block's Amiga checksum.
    pokes: Vec<(u16, u16, u8, bool)>,
}

fn damaged(input: &Input) -> Vec<u8> {
    let (image, blocks) = &IMAGES[usize::from(input.image) % IMAGES.len()];
    let mut image = image.clone();
    for &(block, at, byte, mend) in &input.pokes {
        let block = image[blocks[usize::from(block) % blocks.len()]..].chunks_mut(BLOCK).next().unwrap();
        block[usize::from(at) % block.len()] = byte;
        if mend && block.len() == BLOCK {
            block[AMIGA_SUM..][..4].fill(0);
            let words = block.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word));
            let sum = words.fold(0, u32::wrapping_sub);
            block[AMIGA_SUM..][..4].copy_from_slice(&sum.to_be_bytes());
        }
    }
    image.truncate(input.cut.map_or(usize::MAX, |cut| cut as usize));
    image
}

fn extract(image: &[u8], reading: &ReadOptions) -> Option<Memory> {
    let files = Memory::new();
    let work = Memory::new();
    files.insert("image", image);
    game::extract(Game::Image(&files, "image".as_ref()), &work, reading).is_ok().then_some(work)
}

/// The bytes of each asset that is packed.
fn payloads(work: &Memory) -> Vec<Vec<u8>> {
    let assets =
        Project::open(work).unwrap().assets().into_iter().filter(|asset| asset.stream_bytes.is_some());
    assets.map(|asset| work.read(asset.path.as_ref(), usize::MAX).unwrap()).collect()
}

libfuzzer_sys::fuzz_target!(|input: Input| {
    let image = damaged(&input);
    let mut reading = ReadOptions::default();
    reading.by_name = input.asset.is_multiple_of(2);
    reading.max_total = 1 << 24;
    let _ = game::restore_program(&image, &reading.unpack.clone().max_payload(1 << 24));
    let Some(work) = extract(&image, &reading) else { return };
    let project = Project::open(&work).unwrap();
    let built = Memory::new();
    let mut options = BuildOptions::default();
    project.build(&built, &options).unwrap();
    assert!(built.remove("image").unwrap() == image);

    let assets = project.assets();
    let Some(asset) = assets.get(usize::from(input.asset) % assets.len().max(1)) else { return };
    let edit: Vec<_> = (0..=u32::from(input.growth)).map(|nth| (nth * nth / 77) as u8).collect();
    let mut expected = payloads(&work);
    work.insert(&asset.path, edit.clone());
    options.level = rnc::Level::Fast;
    options.relocate = true;
    if project.build(&built, &options).is_err() || asset.stream_bytes.is_none() {
        return;
    }
    let edited = payloads(&work);
    expected.retain(|payload| edited.contains(payload));
    expected.push(edit);
    let found = payloads(&extract(&built.remove("image").unwrap(), &reading).expect("the build opens"));
    assert!(expected.iter().all(|payload| found.contains(payload)));
});
