//! How well a bare picture's layout is found: on IFF pictures stripped to their pixels, and on music and code.

use rnc::assets::kinds::Picture;
use rnc::assets::{self, Form, Image, Layout, Material, Raster, detect};
use std::collections::BTreeSet;

const LAYOUTS: [Layout; 4] = [Layout::Rows, Layout::Planes, Layout::Interleaved, Layout::Words];

/// The left part of a picture, and its bytes in a layout.
fn stripped(image: &Image, depth: usize, layout: Layout, width: usize) -> Option<(Image, Vec<u8>)> {
    let depth = if layout == Layout::Rows { 8 } else { depth };
    let pixels = image
        .pixels
        .chunks(image.width)
        .flat_map(|row| &row[..width])
        .map(|&it| if it == assets::CLEAR { 0 } else { it });
    let (part, mut bytes) = (
        Image { width, height: image.height, pixels: pixels.collect() },
        vec![0; width * image.height * depth / 8],
    );
    let form = Picture::shaped(layout, width, depth);
    Raster::new(&form, bytes.len()).ok()?.write(&mut bytes, &part).ok().map(|()| (part, bytes))
}

/// The folder has files that are packed or not. Each different payload counts once.
pub fn detection() {
    let Some(folder) = crate::peer::path("RNC_GAMES") else { return };
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().flat_map(|it| std::fs::read(it.path()));
    let payloads: BTreeSet<_> = files.map(|bytes| rnc::unpack(&bytes).unwrap_or(bytes)).collect();
    let iff = Form::of(&Picture { layout: Some(Layout::Iff), ..Picture::default() });
    let read = |bytes: &Vec<u8>| {
        let mut images = Material::new(&iff, bytes).images().ok()?;
        let image = images.pop()?.1;
        let depth =
            image.pixels.iter().filter(|&&it| it != assets::CLEAR).max()?.checked_ilog2()? as usize + 1;
        Some((image, depth))
    };
    let pictures: Vec<_> = payloads.iter().filter_map(read).collect();
    println!("| Layout | Right at its own width | Right at an odd width |\n|---|---|---|");
    let mut all = [0; 2];
    for layout in LAYOUTS {
        let step = match layout {
            Layout::Rows => 1,
            Layout::Words => 16,
            _ => 8,
        };
        let [own, odd] = [false, true].map(|is_odd| {
            let cases = pictures.iter().zip(0..).filter_map(|((image, depth), nth): (_, usize)| {
                let width = if is_odd { image.width * (55 + nth % 40) / 100 } else { image.width };
                stripped(image, *depth, layout, width / step * step)
            });
            let is_right = |(image, bytes): (Image, Vec<u8>)| {
                detect::picture(&bytes, Default::default()).is_some_and(|form| {
                    Raster::new(&form, bytes.len()).is_ok_and(|it| it.read(&bytes) == image)
                })
            };
            let results: Vec<_> = cases.map(is_right).collect();
            let right = results.iter().filter(|&&it| it).count();
            all = [all[0] + right, all[1] + results.len()];
            share(right, results.len())
        });
        println!("| {layout:?} | {own} | {odd} |");
    }
    println!("\nRight in all: {}", share(all[0], all[1]));
    let music = payloads.iter().filter(|it| it.get(1080..1084) == Some(b"M.K."));
    let code = payloads.iter().filter(|it| it.starts_with(b"\0\0\x03\xF3"));
    // `extract` would know both kinds by their signatures, so this is what it does with music and code that have none.
    let [music, code] = [music.collect::<Vec<_>>(), code.collect()].map(|all| {
        (all.iter().filter(|it| detect::picture(it, Default::default()).is_some()).count(), all.len())
    });
    for (name, (taken, all)) in
        [("Music", music), ("Programs", code), ("Both", (music.0 + code.0, music.1 + code.1))]
    {
        println!("{name} taken for a picture: {}", share(taken, all));
    }
}

fn share(part: usize, whole: usize) -> String {
    format!("{:.1}% of {whole}", 100.0 * part as f64 / whole.max(1) as f64)
}
