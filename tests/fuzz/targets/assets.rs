//! Any bytes are read as any kind of asset, or refused. What is written out comes back as the same bytes, and any
//! edited file is taken or refused.
#![no_main]

use rnc::assets::{self, Colours, Form, Kind, Layout, Mask, Source};

const KINDS: [Kind; 5] = [Kind::Picture, Kind::Sprites, Kind::Palette, Kind::Sound, Kind::Text];
const LAYOUTS: [Layout; 9] = [
    Layout::Iff,
    Layout::Runs,
    Layout::Rows,
    Layout::Planes,
    Layout::Interleaved,
    Layout::Words,
    Layout::MegaDrive,
    Layout::Snes,
    Layout::GameBoy,
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((keys, rest)) = bytes.split_first_chunk::<8>() else { return };
    let [kind, layout, width, depth, tile, mask, skip, index] = keys.map(usize::from);
    let Some((index, bytes)) = rest.split_at_checked(index % 32) else { return };
    let form = Form {
        kind: Some(KINDS[kind % KINDS.len()]),
        layout: Some(LAYOUTS[layout % LAYOUTS.len()]),
        width: Some(width),
        depth: Some(depth % 17),
        tile: (tile > 0).then_some([tile % 32, tile / 32]),
        mask: Some([Mask::None, Mask::Clear, Mask::Solid][mask % 3]),
        colours: Some([Colours::Vga, Colours::Amiga, Colours::Bgr15][mask / 3 % 3])
            .filter(|_| kind % KINDS.len() > 1),
        skip: Some(skip % 8),
        code_page: Some("cp437".into()),
        ..Form::default()
    };
    let _ = (assets::recognise_bank(bytes, index), (skip == 255).then(|| assets::detect(bytes)));
    let source = Source { form: &form, bytes, palettes: &[], index };
    let Ok(mut files) = source.export() else { return };
    assert_eq!(source.import(&files, false), Ok((bytes.to_vec(), None)));
    for file in files.values_mut() {
        let (at, len) = (width * tile % file.len().max(1), file.len());
        file.splice(at..len.min(at + index.len()), index.iter().copied());
    }
    let _ = source.import(&files, true);
});
