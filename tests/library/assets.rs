//! Every layout of a picture, both ways.

use crate::common::payloads::{Random, noise};
use rnc::assets::kinds::Picture;
use rnc::assets::{Colours, Files, Form, Layout, Leniency, Mask, Material, PaletteRule, Rgb, splice};

fn picture(layout: Layout, depth: usize, tile: Option<[usize; 2]>, mask: Mask) -> Picture {
    Picture { tile, mask: Some(mask), ..Picture::shaped(layout, 32, depth) }
}

fn every_layout() -> Vec<Picture> {
    let tiles = [None, Some([16, 4])];
    let rows = [1, 2, 4, 8, 15]
        .into_iter()
        .flat_map(|depth| tiles.map(|tile| picture(Layout::Rows, depth, tile, Mask::None)));
    let consoles = [
        (Layout::MegaDrive, 4),
        (Layout::GameBoy, 2),
        (Layout::Snes, 2),
        (Layout::Snes, 4),
        (Layout::Snes, 8),
    ];
    let mut all: Vec<_> =
        rows.chain(consoles.map(|(layout, depth)| picture(layout, depth, None, Mask::None))).collect();
    all.push(Picture { colours: Some(Colours::Rgb15), ..picture(Layout::Rows, 15, None, Mask::None) });
    for layout in [Layout::Planes, Layout::WholePlanes, Layout::Interleaved, Layout::Words] {
        for (depth, mask) in (1..=8).flat_map(|depth| {
            [Mask::None, Mask::Clear, Mask::Solid, Mask::SolidLast].map(|mask| (depth, mask))
        }) {
            all.extend(tiles.map(|tile| picture(layout, depth, tile, mask)));
        }
    }
    all
}

#[test]
fn an_untouched_picture_gives_its_bytes_and_another_gives_its_pixels() {
    for (form, seed) in every_layout().into_iter().zip(0..) {
        let mut random = Random(seed);
        let form = Picture { skip: Some(random.below(5)), ..form };
        let planes = form.depth.unwrap().next_multiple_of(if form.depth == Some(15) { 16 } else { 1 })
            + usize::from(form.mask != Some(Mask::None));
        let len = form.skip.unwrap() + 32 * planes * (1 + random.below(3));
        let [old, other] = [seed, seed + 1000].map(|seed| noise(seed, len, 256));
        let colours: Vec<Rgb> = (0..=255).map(|it| [it, 255 - it, it / 2]).collect();
        let coloured = Form::of(&Picture { palette: Some(PaletteRule::listed(&colours)), ..form.clone() });
        let source = |bytes| Material::new(&coloured, bytes);
        let import = |files: &Files| {
            let taken = source(&old).take_back(files, Leniency::default());
            splice::apply(&old, &taken.unwrap_or_else(|why| panic!("{form:?}: {why:?}")).changes)
        };
        assert!(import(&source(&old).export().unwrap()) == old, "{form:?}");

        let new = import(&source(&other).export().unwrap());
        let skip = form.skip.unwrap();
        assert!(new.len() == old.len() && new[..skip] == old[..skip], "{form:?}");
        assert!(Material { bytes: &new, ..source(&old) }.images() == source(&other).images(), "{form:?}");
    }
}

#[test]
fn each_layout_has_its_bits_where_its_machine_looks() {
    // The second pixel of the second row has the colour 5, or 1 on a Game Boy.
    let cases = [
        (Layout::Rows, 8, &[(33, 5)][..]),
        (Layout::Planes, 4, &[(4, 0x40), (68, 0x40)]),
        (Layout::Interleaved, 4, &[(16, 0x40), (24, 0x40)]),
        (Layout::Words, 4, &[(16, 0x40), (20, 0x40)]),
        (Layout::MegaDrive, 4, &[(4, 0x05)]),
        (Layout::Snes, 4, &[(2, 0x40), (18, 0x40)]),
        (Layout::GameBoy, 2, &[(2, 0x40)]),
    ];
    for (layout, depth, set) in cases {
        let (form, mut bytes, mut pixels) =
            (picture(layout, depth, None, Mask::None), vec![0; 32 * depth], vec![0; 256]);
        set.iter().for_each(|&(at, byte)| bytes[at] = byte);
        pixels[33] = 5 % (1 << depth);
        let images = Material::new(&Form::of(&form), &bytes).images().unwrap();
        assert_eq!(images[0].1.pixels, pixels, "{layout:?}");
    }
}
