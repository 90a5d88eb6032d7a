//! Any bytes are read as any kind of asset, or refused. What is written out comes back as the same bytes, and any
//! edited file is taken or refused. So is any `.tbl` file.
#![no_main]

use rnc::assets::kinds::{KINDS, Map, Palette, Picture, Records, Strings, records::Field, sprites};
use rnc::assets::letters::Letters;
use rnc::assets::{
    Bits, Colours, Encoding, Files, Form, Layout, Leniency, Mask, Material, TableRule, detect, splice,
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
    if form.is::<Map>() {
        form = map_form([layout, width, depth, tile, mask]);
    }
    form.set("row-bytes", form.is::<Records>().then_some(width));
    form.set("fields", form.is::<Records>().then(|| fields([layout, depth, tile, mask])));
    form
}

fn map_form([layout, width, cell, bits, first]: [usize; 5]) -> Form {
    let bit = |nth: usize| (bits >> nth & 1 == 1).then_some(Bits::new(7 - nth as u32, 1));
    let mut form = Form::of(&Map {
        layout: Some(pick(&[Layout::Rows, Layout::Columns], layout)),
        cell: Some(pick(&[Encoding::U8, Encoding::U16Be, Encoding::U16Le], cell)),
        block: (layout > 200).then_some([2, 2]),
        tile: Some([4, 2]),
        tile_bits: Some(Bits::new(0, 5)),
        mirror_bit: bit(0),
        flip_bit: bit(1),
        palette_bits: bit(2),
        first: Some(first % 4),
        ..Map::default()
    });
    form.set("width", Some(width % 16));
    form.set("tiles", (bits & 8 != 0).then_some("tiles"));
    form.set("attributes", (bits & 16 != 0).then_some("attributes"));
    form.set("attributes-by", Some(pick(&["cell", "tile"], bits >> 5)));
    form
}

fn fields([text, encoding, bits, rows]: [usize; 4]) -> Vec<Field> {
    let field = |name: &str, at| Field { name: name.into(), at, ..Field::default() };
    let encoding = Some(pick(&[Encoding::U8, Encoding::I8, Encoding::I16Le, Encoding::U32Be], encoding));
    let bits = (bits > 0).then_some(Bits::new(bits as u32 % 8, bits as u32 / 32 + 1));
    let number = Field { encoding, bits, ..field("number", 0) };
    let inner = Field {
        rows: Some(rows % 4),
        row_bytes: Some(4),
        fields: Some(vec![number.clone()]),
        ..field("inner", 20)
    };
    let text = Field { text: Some(text % 16), ..field("text", 4) };
    [number, text].into_iter().chain((rows > 0).then_some(inner)).collect()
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
    // It serves as a bank's index or a map's tiles, as a table of letters, and as an edit.
    let Some((other, bytes)) = rest.split_at_checked(usize::from(*other_len)) else { return };
    let keys = keys.map(usize::from);
    let form = form_of(keys);
    let _ = (sprites::recognise(bytes, other), detect::strings(bytes));
    if keys[6] == 255 {
        detect::picture(bytes, Default::default());
        detect::outlines(bytes, Default::default());
        detect::records(bytes, &Records::default());
    }
    let table = Letters::named("game.tbl", std::str::from_utf8(other).ok());
    let letters = &table.or_else(|_| Letters::named("cp437", None)).unwrap();
    let tiles = Form::of(&Picture::shaped(Layout::Rows, 8, 4));
    let index = Some(Material::new(if form.is::<Map>() { &tiles } else { &form }, other));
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
