//! Where a picture's colours come from: its payload, a rule, a screenshot, or the user's own painting.

use crate::common::payloads::{noise, text};
use crate::painting::{Painting, true_colour_png};
use crate::sandbox::{Sandbox, shipped};
use png::BitDepth;
use rnc::PackOptions;

const WIDTH: usize = 320;
const TITLE: &str = "work/assets/TITLE.png";

/// A screen of 16 colours.
fn pixels() -> Vec<u8> {
    crate::assets::screen().into_iter().map(|number| number % 16).collect()
}

fn planes(pixels: &[u8]) -> Vec<u8> {
    let byte =
        |eight: &[u8], plane: usize| eight.iter().fold(0, |byte, pixel| byte << 1 | pixel >> plane & 1);
    (0..4).flat_map(|plane| pixels.chunks(8).map(move |eight| byte(eight, plane))).collect()
}

/// The red, green and blue nibbles of 16 colours that all differ.
fn nibbles() -> Vec<[u8; 3]> {
    (0..16).map(|number| [number, number * 7 % 16, number * 3 % 16]).collect()
}

fn amiga_words() -> Vec<u8> {
    nibbles().into_iter().flat_map(|[red, green, blue]| [red, green << 4 | blue]).collect()
}

fn true_colours() -> Vec<[u8; 3]> {
    let palette = nibbles();
    pixels().into_iter().map(|number| palette[usize::from(number)].map(|nibble| nibble * 17)).collect()
}

fn game(title: &[u8]) -> Sandbox {
    Sandbox::with(&[("GAME/TITLE", &shipped(title, PackOptions::new()))])
}

/// The picture's colours lie at 1,000 in a program.
fn game_with_program() -> Sandbox {
    let dir = game(&planes(&pixels()));
    dir.write("GAME/MAIN", [noise(1, 1000, 256), amiga_words(), noise(2, 1000, 256)].concat());
    dir
}

fn title_of(dir: &Sandbox, game: &str) -> Vec<u8> {
    rnc::unpack(&dir.read(format!("{game}/TITLE"))).unwrap()
}

fn shown(dir: &Sandbox) -> Painting {
    Painting::read(&dir.read(TITLE))
}

/// Twice as wide and three times as high, in a border, and with a box of text over it.
fn screenshot() -> (usize, Vec<[u8; 3]>) {
    let colours = true_colours();
    let width = 2 * WIDTH + 50;
    let pixel = |at: usize| match ((at % width).wrapping_sub(31) / 2, (at / width).wrapping_sub(20) / 3) {
        (100..180, 50..70) => [255, 255, 254],
        (x @ ..WIDTH, y @ ..200) => colours[y * WIDTH + x],
        _ => [0; 3],
    };
    (width, (0..width * 640).map(pixel).collect())
}

#[test]
fn a_palette_in_front_of_the_pixels_or_behind_them_is_found() {
    for title in [[amiga_words(), planes(&pixels())], [planes(&pixels()), amiga_words()]] {
        let dir = game(&title.concat());
        dir.ok("extract GAME -o work --convert");
        assert!(shown(&dir).colours() == true_colours());
        assert!(dir.text("work/pictures.html").contains("TITLE"));
        dir.ok("status work").says("nothing was edited");
    }
}

#[test]
fn an_unsure_palette_is_offered_and_can_be_edited_once_it_is_chosen() {
    let dir = game_with_program();
    dir.ok("extract GAME -o work --convert");
    assert!(shown(&dir).palette.iter().all(|[red, green, blue]| red == green && green == blue));
    dir.append(
        "work/rnc.toml",
        "[[asset]]\npath = 'TITLE'\npalette = { in = 'MAIN', at = 1000, colours = 'amiga' }\n",
    );
    dir.ok("status work").says("rnc convert");
    dir.ok("convert work");
    assert!(shown(&dir).colours() == true_colours());

    let palette = dir.only_file("work/assets", "gpl");
    dir.write(&palette, dir.text(&palette).replacen(" 17 119  51", "255 255 255", 1));
    dir.ok("build work -o out");
    let mut expected = dir.read("GAME/MAIN");
    expected[1002..1004].copy_from_slice(&[0x0F, 0xFF]);
    dir.assert_has("out/MAIN", &expected);
    dir.assert_has("out/TITLE", &dir.read("GAME/TITLE"));
}

#[test]
fn a_screenshot_gives_the_colours_and_their_place() {
    let dir = game_with_program();
    let (width, colours) = screenshot();
    dir.write("shot.png", true_colour_png(width, &colours));
    dir.ok("extract GAME -o work --convert --screenshot shot.png").says("it shows TITLE");
    assert!(shown(&dir).colours() == true_colours());
    assert!(dir.text("work/rnc.toml").contains("in = \"MAIN\", at = 1000"), "{}", dir.text("work/rnc.toml"));
}

#[test]
fn a_room_of_tiles_and_its_vga_palette_are_found_on_a_screenshot_in_16_bits() {
    let screen = &crate::assets::screen()[..192 * WIDTH];
    let in_tiles = |at: usize| screen[(at / 2560 * 8 + at / 16 % 8) * WIDTH + at / 128 % 20 * 16 + at % 16];
    let palette = noise(5, 768, 64);
    let dir = game(&(0..screen.len()).map(in_tiles).collect::<Vec<_>>());
    dir.write("GAME/MAIN", [noise(1, 1000, 256), palette.clone()].concat());
    let in_16_bits = |&number: &u8| {
        let [red, green, blue] = palette.as_chunks().0[usize::from(number)];
        [red >> 1 << 3 | red >> 3, green << 2 | green >> 4, blue >> 1 << 3 | blue >> 3]
    };
    dir.write("shot.png", true_colour_png(WIDTH, &screen.iter().map(in_16_bits).collect::<Vec<_>>()));
    let printed = dir.ok("extract GAME -o work --convert --screenshot shot.png --screenshot shot.png");
    printed.says("1: it shows TITLE").says("2: it shows TITLE");
    assert!(shown(&dir).pixels == screen, "{}", dir.text("work/rnc.toml"));
    assert!(dir.text("work/rnc.toml").contains("\npalette = { in = \"MAIN\", at = 1000"));
}

#[test]
fn a_blurred_or_foreign_screenshot_is_called_so() {
    let dir = game_with_program();
    let (width, colours) = screenshot();
    let mean = |at: usize| {
        let around = (0..49).map(|nth| colours[(at + nth / 7 * width + nth % 7) % colours.len()]);
        [0, 1, 2]
            .map(|part| (around.clone().map(|colour| usize::from(colour[part])).sum::<usize>() / 49) as u8)
    };
    dir.write("blurred.png", true_colour_png(width, &(0..colours.len()).map(mean).collect::<Vec<_>>()));
    let foreign: Vec<_> = text(1, 64000).into_iter().map(|letter| [letter; 3]).collect();
    dir.write("foreign.png", true_colour_png(WIDTH, &foreign));
    dir.ok("extract GAME -o work --convert");
    dir.ok("convert work --screenshot blurred.png").says("it is blurred");
    dir.ok("convert work --screenshot foreign.png").says("it shows nothing");
}

#[test]
fn a_photo_brings_its_own_palette_unless_that_recolours_another_picture() {
    let dir = game(&[amiga_words(), planes(&pixels())].concat());
    let photo: Vec<_> = (0..200 * WIDTH).map(|at| [(at % WIDTH * 4 / 5) as u8, 90, 200]).collect();
    dir.ok("extract GAME -o work --convert");
    dir.write(TITLE, true_colour_png(WIDTH, &photo));
    dir.refuses("build work -o out").says("--new-palette");
    dir.ok("build work -o out --new-palette");
    dir.write("again/rnc.toml", dir.read("work/rnc.toml"));
    dir.ok("extract out -o again --convert -f");
    let built = Painting::read(&dir.read("again/assets/TITLE.png")).colours();
    let is_near =
        |(built, wanted): (&[u8; 3], &[u8; 3])| (0..3).all(|part| built[part].abs_diff(wanted[part]) < 26);
    assert!(built.iter().zip(&photo).all(is_near));

    let dir = game_with_program();
    dir.write("GAME/MAP", dir.read("GAME/TITLE"));
    dir.write("work/rnc.toml", "[[asset]]\npath = ['TITLE', 'MAP']\npalette = { in = 'MAIN', at = 1000 }\n");
    dir.ok("extract GAME -o work --convert -f");
    dir.write(TITLE, true_colour_png(WIDTH, &photo));
    dir.refuses("build work -o out --new-palette").says("recolour MAP");
}

#[test]
fn a_png_with_our_palette_is_read_by_its_numbers_at_any_depth_and_after_a_new_rule() {
    let mut words = amiga_words();
    words.copy_within(2..4, 4);
    for (title, rule) in [
        ([words, planes(&pixels())].concat(), ""),
        (planes(&pixels()), "[[asset]]\npath = 'TITLE'\npalette = ['#ff0000', '#00ff00']\n"),
    ] {
        let dir = game(&title);
        dir.ok("extract GAME -o work --convert");
        let mut painting = shown(&dir);
        painting.pixels[..64].fill(2);
        dir.append("work/rnc.toml", rule);
        for depth in [BitDepth::Four, BitDepth::Eight] {
            dir.write(TITLE, painting.indexed(depth));
            dir.ok("build work -f -o out");
            assert!(title_of(&dir, "out").ends_with(&planes(&painting.pixels)));
        }
    }
}

#[test]
fn a_huge_png_is_refused_from_its_header() {
    let dir = game(&planes(&pixels()));
    dir.ok("extract GAME -o work --convert");
    let mut file = dir.read(TITLE);
    file[16..24].copy_from_slice([16_000u32.to_be_bytes(); 2].as_flattened());
    let sum = crc32fast::hash(&file[12..29]);
    file[29..33].copy_from_slice(&sum.to_be_bytes());
    dir.write(TITLE, file);
    dir.refuses("build work -n").says("must have 320 x 200");
}

#[test]
fn one_file_takes_the_format_of_its_palette_or_a_gpl() {
    let dir = game(&planes(&pixels()));
    dir.write("X.PAL", amiga_words());
    dir.ok("convert X.PAL -o x.gpl --set kind=palette --set colours=amiga");
    for palette in ["X.PAL --set colours=amiga", "x.gpl"] {
        dir.ok(&format!("convert GAME/TITLE -f -o title.png --palette {palette}"));
        assert!(Painting::read(&dir.read("title.png")).colours() == true_colours(), "{palette}");
    }
}

#[test]
fn a_stretched_screenshot_and_a_bmp_give_the_exact_colours() {
    let colours = true_colours();
    for (width, height) in [(320, 240), (640, 480), (1024, 768)] {
        let dir = game_with_program();
        let pixel = |at: usize| colours[at / width * 200 / height * WIDTH + at % width * WIDTH / width];
        dir.write("shot.png", true_colour_png(width, &Vec::from_iter((0..width * height).map(pixel))));
        let name =
            if width == 640 && crate::common::peers::has_image_magick() { "shot.bmp" } else { "shot.png" };
        if name == "shot.bmp" {
            dir.tool("convert shot.png shot.bmp");
        }
        dir.ok(&format!("extract GAME -o work --convert --screenshot {name}")).says("it shows TITLE");
        assert!(shown(&dir).colours() == colours, "{width}");
    }
}

#[test]
fn a_screenshot_colours_only_what_it_shows_and_keeps_a_choice() {
    let dir = game_with_program();
    let mut other = pixels();
    other[80 * WIDTH..120 * WIDTH].reverse();
    dir.write("GAME/OTHER", planes(&other));
    dir.write("shot.png", true_colour_png(WIDTH, &true_colours()));
    assert!(
        !dir.ok("extract GAME -o work --convert --screenshot shot.png")
            .says("it shows TITLE")
            .stderr
            .contains("OTHER")
    );

    dir.write("chosen/rnc.toml", "[[asset]]\npath = 'TITLE'\npalette = ['#123456']\n");
    dir.ok("extract GAME -o chosen --convert -f --screenshot shot.png");
    assert_eq!(Painting::read(&dir.read("chosen/assets/TITLE.png")).palette[0], [0x12, 0x34, 0x56]);
}
