//! Any bytes are read as any kind of asset, or refused. What is written out comes back as the same bytes, and any
//! edited file is taken or refused. So is any `.tbl` file.
#![no_main]

use rnc::assets::letters::Letters;
use rnc::assets::{Colours, Form, Kind, Layout, Mask, Material, TableRule, detect, sprites};

const KINDS: [Kind; 6] =
    [Kind::Picture, Kind::Sprites, Kind::Palette, Kind::Sound, Kind::Text, Kind::Strings];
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
    let kind = pick(&KINDS, kind);
    let table = TableRule { at: 0, rows: depth, encoding: "u16le".into(), base: 0, row_bytes: None };
    Form {
        kind: Some(kind),
        layout: Some(pick(&LAYOUTS, layout)),
        width: Some(width),
        depth: Some(depth % 17),
        tile: (tile > 0).then_some([tile % 32, tile / 32]),
        mask: Some(pick(&MASKS, mask)),
        colours: (kind == Kind::Palette).then(|| pick(&COLOURS, mask)),
        skip: Some(skip % 8),
        counted: Some(mask % 2 == 1),
        table: (kind == Kind::Strings && tile > 0).then_some(table),
        ..Form::default()
    }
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
    let material = Material { index: other, letters, new_letters: letters, ..Material::new(&form, bytes) };

    let Ok(files) = material.export() else { return };
    let import = |file: &[u8]| match form.kind {
        Some(Kind::Sprites) => material.import_sprite(None, file, true).map(|_| bytes.to_vec()),
        _ => material.import(file, true).map(|imported| imported.bytes),
    };
    let _ = import(other);
    for mut file in files.into_values() {
        assert_eq!(import(&file).as_deref(), Ok(bytes));
        let at = keys[2] * keys[4] % file.len().max(1);
        file.splice(at..file.len().min(at + keys[6] / 8), other.iter().copied().take(keys[6] / 8));
        let _ = import(&file);
    }
});
