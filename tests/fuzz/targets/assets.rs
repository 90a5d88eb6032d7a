//! Any bytes are read as any kind of asset, or refused. What is written out comes back as the same bytes, and any
//! edited file is taken or refused. So is any `.tbl` file.
#![no_main]

use rnc::assets::kinds::{KINDS, Palette, Strings, sprites};
use rnc::assets::letters::Letters;
use rnc::assets::{
    Colours, Encoding, Files, Form, Layout, Leniency, Mask, Material, TableRule, detect, splice,
};

const LAYOUTS: [Layout; 13] = [
    Layout::Iff,
    Layout::Runs,
    Layout::Rows,
    Layout::Planes,
    Layout::WholePlanes,
    Layout::Interleaved,
    Layout::Words,
    Layout::MegaDrive,
    Layout::Snes,
    Layout::GameBoy,
    Layout::Wav,
    Layout::List,
    Layout::Scattered,
];
const MASKS: [Mask; 5] = [Mask::None, Mask::Clear, Mask::Solid, Mask::ClearLast, Mask::SolidLast];
const COLOURS: [Colours; 6] =
    [Colours::Vga, Colours::Amiga, Colours::Bgr15, Colours::Atari, Colours::Copper, Colours::Rgb4];

fn pick<T: Copy>(all: &[T], number: usize) -> T {
    all[number % all.len()]
}

fn form_of([kind, layout, width, depth, tile, mask, skip]: [usize; 7]) -> Form {
    let mut form = pick(KINDS, kind).form();
    let table = TableRule { at: 0, rows: depth, encoding: Encoding::U16Le, base: 0, row_bytes: None };
    form.set("layout", Some(pick(&LAYOUTS, layout)));
    form.set("width", Some(width));
    form.set("depth", Some(depth % 17));
    form.set("tile", (tile > 0).then_some([tile % 32, tile / 32]));
    form.set("mask", Some(pick(&MASKS, mask)));
    form.set("colours", form.is::<Palette>().then(|| pick(&COLOURS, mask)));
    form.set("skip", Some(skip % 8));
    form.set("counted", Some(mask % 2 == 1));
    form.set("table", (form.is::<Strings>() && tile > 0).then_some(table));
    form
}

/// The bytes that an asset has with an edited file, if that is taken.
fn taken_back(asset: &Material, suffix: &str, file: &[u8]) -> Option<Vec<u8>> {
    let files = Files::from([(suffix.into(), file.into())]);
    let mut taken = asset.take_back(&files, Leniency { nearest: true, new_palette: false }).ok()?;
    if !taken.members.is_empty() {
        taken = asset.form.converter().ok()?.with_members(asset, &taken.members).ok()?;
    }
    let joined = splice::join(taken.changes.into_iter().map(|change| ((), change)).collect()).ok()?;
    Some(splice::apply(asset.bytes, joined.iter().map(|(_, change)| change)))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(([keys @ .., other_len], rest)) = input.split_first_chunk::<8>() else { return };
    // It serves as a bank's index, as a table of letters, and as an edit.
    let Some((other, bytes)) = rest.split_at_checked(usize::from(*other_len)) else { return };
    let keys = keys.map(usize::from);
    let form = form_of(keys);
    let _ = (sprites::recognise(bytes, other), detect::strings(bytes));
    if keys[6] == 255 {
        detect::picture(bytes, Default::default());
    }
    let table = Letters::named("game.tbl", std::str::from_utf8(other).ok());
    let letters = &table.or_else(|_| Letters::named("cp437", None)).unwrap();
    let index = Some(Material::new(&form, other));
    let material = Material { others: &index, letters, new_letters: letters, ..Material::new(&form, bytes) };

    let Ok(files) = material.export() else { return };
    for (suffix, mut file) in files {
        assert_eq!(taken_back(&material, &suffix, &file).as_deref(), Some(bytes));
        taken_back(&material, &suffix, other);
        let at = keys[2] * keys[4] % file.len().max(1);
        file.splice(at..file.len().min(at + keys[6] / 8), other.iter().copied().take(keys[6] / 8));
        taken_back(&material, &suffix, &file);
    }
});
