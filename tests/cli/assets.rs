//! `extract --convert` and `rnc convert`. ImageMagick is the editor and the judge.

use crate::common::payloads::noise;
use crate::common::peers::{from_environment, has_image_magick};
use crate::sandbox::{Sandbox, shipped, tree};
use rnc::PackOptions;

const WIDTH: usize = 320;

/// Discs on a striped ground.
pub fn screen() -> Vec<u8> {
    let discs = noise(7, 90, 200);
    let pixel = |x: usize, y: usize| {
        let is_inside = |disc: &&[u8]| {
            (x.abs_diff(usize::from(disc[0]) * 8 / 5)).pow(2) + y.abs_diff(disc[1].into()).pow(2) < 400
        };
        discs.chunks(3).find(is_inside).map_or((x / 13 % 5) as u8, |disc| 5 + disc[2] % 26)
    };
    (0..200 * WIDTH).map(|at| pixel(at % WIDTH, at / WIDTH)).collect()
}

/// Colour 0 is black, 4 is black too, and 31 is red.
fn palette() -> Vec<u8> {
    let mut colours = noise(3, 768, 60);
    colours[..3].fill(0);
    colours[12..15].fill(0);
    colours[93..96].copy_from_slice(&[63, 0, 0]);
    colours
}

fn packed(payload: &[u8]) -> Vec<u8> {
    shipped(payload, PackOptions::new())
}

pub fn game() -> Sandbox {
    let (rows, index) =
        (b"\x02\x01\x02\0\xFF\x01\x03\0".repeat(2), [[0; 6], [0, 0, 0, 0, 2, 2], [8, 0, 0, 0, 2, 2]]);
    Sandbox::with(&[
        ("GAME/TITLE.RAW", &packed(&screen())),
        ("GAME/TITLE.PAL", &palette()),
        ("GAME/FONT.DAT", &rows),
        ("GAME/FONT.TAB", index.as_flattened()),
        ("GAME/VOICE.SND", &packed(&noise(4, 3000, 9))),
        (
            "GAME/BRIEF.DAT",
            &packed(&[&b"DAS S\x99LDNERCAMP liegt im Norden.\n".repeat(9)[..], b"\0"].concat()),
        ),
    ])
}

fn extracted() -> Sandbox {
    let dir = game();
    dir.write(
        "work/rnc.toml",
        "version = 1\ncode-page = 'cp437'\n[[asset]]\npath = '*.snd'\nkind = 'sound'\nrate = 8000\n",
    );
    dir.ok("extract GAME -o work --convert -f");
    dir
}

fn payload(dir: &Sandbox, name: &str) -> Vec<u8> {
    rnc::unpack(&dir.read(name)).unwrap()
}

/// [`screen`] with a red square of 10 by 10 in its corner.
pub fn painted() -> Vec<u8> {
    let mut pixels = screen();
    pixels.chunks_mut(WIDTH).take(10).for_each(|row| row[..10].fill(31));
    pixels
}

/// Paints that square with ImageMagick.
pub fn paint(dir: &Sandbox, png: &str, saved_as: &str) {
    dir.tool(&format!("convert {png} -fill red -region 10x10+0+0 -colorize 100 +region {saved_as}{png}"));
}

#[test]
fn untouched_assets_give_the_game_back() {
    let dir = extracted();
    assert!(String::from_utf8(dir.read("work/rnc.toml")).unwrap().contains("width = 320"));
    dir.ok("status work").says("nothing was edited");
    dir.ok("build work -o out");
    assert!(tree(&dir.path("out")) == tree(&dir.path("GAME")));
}

#[test]
fn only_the_painted_pixels_change_however_the_editor_saves() {
    if !has_image_magick() {
        return;
    }
    for saved_as in ["", "PNG8:", "PNG24:", "PNG48:", "-interlace PNG PNG8:"] {
        let dir = extracted();
        paint(&dir, "work/assets/TITLE.RAW.png", saved_as);
        dir.ok("build work -o out");
        assert!(payload(&dir, "out/TITLE.RAW") == painted(), "{saved_as}");
    }
}

#[test]
fn a_foreign_colour_a_wrong_size_and_two_edits_are_refused() {
    if !has_image_magick() {
        return;
    }
    let (dir, png) = (extracted(), "work/assets/TITLE.RAW.png");
    dir.tool(&format!("convert {png} -fill #fe0101 -region 10x10+0+0 -colorize 100 +region {png}"));
    dir.refuses("build work -o out").says("#fe0101 at 0, 0").says("--nearest");
    dir.ok("build work -o out --nearest");
    assert!(payload(&dir, "out/TITLE.RAW") == painted());
    dir.write("work/files/TITLE.RAW", painted());
    dir.refuses("build work -n --nearest").says("was edited too");
    dir.write("work/files/TITLE.RAW", screen());
    dir.tool(&format!("convert {png} -crop 100x100+0+0 +repage {png}"));
    dir.refuses("build work -n --nearest").says("must have 320 x 200");
    dir.write("work/files/VOICE.SND", dir.read(png));
    std::fs::remove_file(dir.path(png)).unwrap();
    dir.ok("build work -n").says("it is now a PNG");
}

#[test]
fn a_sprite_grows_and_its_index_follows() {
    if !has_image_magick() {
        return;
    }
    let dir = extracted();
    dir.tool("convert -size 3x1 xc:red work/assets/FONT.DAT/0001.png");
    dir.ok("build work -o out");
    dir.assert_has("out/FONT.DAT", b"\x03\x1F\x1F\x1F\0\x02\x01\x02\0\xFF\x01\x03\0");
    dir.assert_has("out/FONT.TAB", [[0; 6], [0, 0, 0, 0, 3, 1], [5, 0, 0, 0, 2, 2]].as_flattened());
}

#[test]
fn text_keeps_its_code_page_its_line_ends_and_its_zero() {
    let (dir, file) = (extracted(), "work/assets/BRIEF.DAT.txt");
    let text = String::from_utf8(dir.read(file)).unwrap();
    assert_eq!(text, "DAS SÖLDNERCAMP liegt im Norden.\n".repeat(9));
    dir.write(file, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    dir.ok("build work -o same");
    dir.assert_has("same/BRIEF.DAT", &dir.read("GAME/BRIEF.DAT"));
    dir.write(file, "Süden\r\n€");
    dir.refuses("build work -o out").says("line 2 has '€', which cp437 lacks");
    dir.write(file, "Süden\r\n");
    dir.ok("build work -o out");
    assert_eq!(payload(&dir, "out/BRIEF.DAT"), b"S\x81den\n\0");
    game().ok("extract GAME -o work --convert").says("code page is not known");
}

#[test]
fn a_sound_and_a_palette_come_back_edited() {
    let dir = extracted();
    let mut wav = dir.read("work/assets/VOICE.SND.wav");
    assert!(wav.ends_with(&noise(4, 3000, 9)) && wav[24..28] == 8000_u32.to_le_bytes());
    *wav.last_mut().unwrap() = 200;
    dir.write("work/assets/VOICE.SND.wav", &wav);
    let colours = String::from_utf8(dir.read("work/assets/TITLE.PAL.gpl")).unwrap();
    dir.write("work/assets/TITLE.PAL.gpl", colours.replace("255   0   0", "0 255 0"));
    dir.ok("build work -o out");
    assert_eq!(payload(&dir, "out/VOICE.SND"), [&noise(4, 2999, 9)[..], &[200]].concat());
    assert_eq!(dir.read("out/TITLE.PAL")[93..96], [0, 63, 0]);
    dir.assert_has("out/TITLE.RAW", &dir.read("GAME/TITLE.RAW"));
    wav[24..32].copy_from_slice([44_100_u32; 2].map(u32::to_le_bytes).as_flattened());
    dir.write("work/assets/VOICE.SND.wav", &wav);
    dir.ok("build work -f -o out").says("8000 Hz");
    assert!(payload(&dir, "out/VOICE.SND").len().abs_diff(3000 * 8000 / 44_100) <= 1);
}

#[test]
fn one_file_converts_both_ways() {
    if !has_image_magick() {
        return;
    }
    let dir = game();
    dir.ok("convert GAME/TITLE.RAW -o title.png").says("width = 320");
    paint(&dir, "title.png", "");
    dir.ok("convert title.png --like GAME/TITLE.RAW -o NEW.RAW");
    assert!(payload(&dir, "NEW.RAW") == painted());
    dir.refuses("convert GAME/VOICE.SND -o voice.wav").says("--set");
    dir.ok("convert GAME/VOICE.SND -o voice.wav --set kind=sound");
}

/// An IFF picture of 16 by 1 with six planes and a mask. Its first pixel has the colour 33, and its last is clear.
fn iff(mode: u32) -> Vec<u8> {
    let chunk = |name: &[u8], bytes: &[u8]| [name, &(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let chunks = [
        b"ILBM".to_vec(),
        chunk(b"BMHD", &[0, 16, 0, 1, 0, 0, 0, 0, 6, 1, 0, 0, 0, 0, 1, 1, 1, 64, 0, 200]),
        chunk(b"CMAP", &[0, 0, 0, 200, 100, 50]),
        chunk(b"CAMG", &mode.to_be_bytes()),
        chunk(b"BODY", &[0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0, 0xFF, 0xFE]),
    ];
    chunk(b"FORM", &chunks.concat())
}

#[test]
fn half_bright_colours_and_masks_are_kept_and_ham_is_not_shown() {
    if !has_image_magick() {
        return;
    }
    let dir = Sandbox::with(&[("HALF", &iff(0x80)), ("HAM", &iff(0x800))]);
    dir.refuses("convert HAM -o ham.png").says("a HAM picture");
    dir.ok("convert HALF -o half.png");
    let pixels = dir.tool_bytes("convert half.png -depth 8 RGBA:-");
    assert_eq!((&pixels[..4], pixels[63]), (&[100, 50, 25, 255][..], 0));
    dir.tool("convert half.png -flop half.png");
    dir.ok("convert half.png --like HALF -o NEW");
    assert!(dir.read("NEW").ends_with(&[0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0x7F, 0xFF]));
}

#[test]
fn steel_skys_screens_take_the_palettes_beside_them() {
    let disk = std::path::Path::new("/usr/share/scummvm/beneath-a-steel-sky/sky.dsk");
    if !disk.exists() {
        return crate::common::skip_outside_ci("beneath-a-steel-sky is not installed");
    }
    let dir = Sandbox::new();
    dir.ok(&format!("extract {} -o work --convert", disk.display())).says("steel-sky");
    let converted = &dir.manifest("work")["converted"];
    for (screen, palette) in [(60110, 60111), (60112, 60113), (60114, 60115), (60081, 60080)] {
        assert_eq!(converted[format!("files/{screen}")]["form"]["palette"], format!("files/{palette}"));
    }
    assert!(dir.read("work/assets/50007.wav").starts_with(b"RIFF"));
}

#[test]
#[ignore = "needs RNC_SYNDICATE_GERMAN"]
fn a_german_briefing_is_read_by_its_profile() {
    let game = from_environment("RNC_SYNDICATE_GERMAN");
    let dir = Sandbox::new();
    dir.copy_in(&game, "game");
    dir.ok("extract game -o work --convert").says("syndicate-amiga");
    let has_word = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("SÖLDNERCAMP");
    let (path, text) = tree(&dir.path("work/assets"))
        .into_iter()
        .find_map(|(path, it)| Some((path, it.filter(|it| has_word(it))?)))
        .unwrap();
    dir.write(
        dir.path("work/assets").join(path),
        String::from_utf8(text).unwrap().replace("SÖLDNERCAMP", "RÄUBERHÖHLE"),
    );
    dir.ok("build work -o out");
    dir.ok("grep RÄUBERHÖHLE out");
}
