//! Levels: finding them, the way through Tiled, and painting them whole.

use crate::common::payloads::noise;
use crate::common::peers::installed;
use crate::painting::{Painting, true_colour_png};
use crate::sandbox::{Sandbox, shipped};
use rnc::PackOptions;

const WIDTH: usize = 40;
const HEIGHT: usize = 30;

/// The bits of a cell that its game uses for something else.
const FLAGS: u16 = 0xE000;

/// The colour at a place in one of 32 tiles. The bits of the first 16 say which corners are land, and the others are blank.
fn pixel(tile: usize, x: usize, y: usize) -> u8 {
    let weights = [(15 - x) * (15 - y), x * (15 - y), (15 - x) * y, x * y];
    let height: usize = (0..4).filter(|corner| tile >> corner & 1 == 1).map(|corner| weights[corner]).sum();
    let is_stone = (x * 7 + y * 3 + tile).is_multiple_of(23);
    if tile < 16 { 1 + (height / 20) as u8 + u8::from(is_stone) * 2 } else { 0 }
}

/// Tiles of 16 x 16 in four planes. Their order tells nothing of their pixels.
fn tiles() -> Vec<u8> {
    let word = |tile, plane: usize, y| {
        (0..16).fold(0_u16, |word, x| word << 1 | u16::from(pixel(tile, x, y) >> plane & 1))
    };
    let of_tile =
        |tile| (0..4).flat_map(move |plane| (0..16).flat_map(move |y| word(tile, plane, y).to_be_bytes()));
    (0..32).flat_map(of_tile).collect()
}

/// Islands, behind their width and height.
pub fn level(seed: u64) -> Vec<u8> {
    let land = noise(seed, 400, 2);
    let is_land = |x: usize, y: usize| u16::from(land[(y / 2 * 21 + x / 2) % 400] == land[0]);
    let cell = |x, y| {
        let corners =
            is_land(x, y) | is_land(x + 1, y) << 1 | is_land(x, y + 1) << 2 | is_land(x + 1, y + 1) << 3;
        corners | if corners == 15 { FLAGS } else { 0 }
    };
    let cells = (0..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| cell(x, y)));
    [WIDTH as u16, HEIGHT as u16].into_iter().chain(cells).flat_map(u16::to_be_bytes).collect()
}

pub fn game() -> Sandbox {
    let pack = |payload: &[u8]| shipped(payload, PackOptions::new());
    let palette: Vec<_> =
        (0..16_u16).flat_map(|nth| (nth * 0x101 + (15 - nth) / 2 * 0x10).to_be_bytes()).collect();
    Sandbox::with(&[
        ("GAME/LEVEL1.MAP", &pack(&level(1))),
        ("GAME/LEVEL2.MAP", &pack(&level(2))),
        ("GAME/GFX/TILES.BLK", &pack(&tiles())),
        ("GAME/GFX/TILES.PAL", &palette),
    ])
}

const TILES: &str = r#"
[[asset]]
path = "TILES.BLK"
kind = "picture"
layout = "planes"
depth = 4
tile = [16, 16]
width = 128
"#;

const MAPS: &str = r#"
[[asset]]
path = "*.MAP"
kind = "map"
skip = 4
cell = "u16be"
width = { at = 0, as = "u16be" }
height = { at = 2, as = "u16be" }
tile-bits = "0-8"
mirror-bit = 9
tiles = "TILES.BLK"
"#;

fn converted(dir: Sandbox, rules: &str) -> Sandbox {
    dir.ok("extract GAME -o work");
    dir.append("work/rnc.toml", rules);
    dir.ok("convert work");
    dir
}

fn ruled() -> Sandbox {
    converted(game(), &[TILES, MAPS].concat())
}

fn payload(dir: &Sandbox, path: &str) -> Vec<u8> {
    rnc::unpack(&dir.read(path)).unwrap()
}

fn cells(payload: &[u8]) -> Vec<u16> {
    payload.as_chunks().0.iter().map(|cell| u16::from_be_bytes(*cell)).collect()
}

/// The pixels that a game would draw for a level.
fn drawn(dir: &Sandbox, game: &str, name: &str) -> Vec<u8> {
    let (level, tiles) =
        (cells(&payload(dir, &format!("{game}/{name}"))), payload(dir, &format!("{game}/GFX/TILES.BLK")));
    let (width, height) = (usize::from(level[0]), usize::from(level[1]));
    let pixel = |x: usize, y: usize| {
        let cell = usize::from(level[2 + y / 16 * width + x / 16]);
        let x = if cell & 0x200 == 0 { x % 16 } else { 15 - x % 16 };
        let bit =
            |plane: usize| tiles[(cell & 0x1FF) * 128 + plane * 32 + y % 16 * 2 + x / 8] >> (7 - x % 8) & 1;
        (0..4).map(|plane| bit(plane) << plane).sum::<u8>()
    };
    (0..16 * height).flat_map(|y| (0..16 * width).map(move |x| (x, y))).map(|(x, y)| pixel(x, y)).collect()
}

const TMX: &str = "work/assets/LEVEL1.MAP.tmx";
const PNG: &str = "work/assets/LEVEL1.MAP.png";

/// Gives the first cell of the nth layer another id.
pub fn stamp(dir: &Sandbox, layer: usize, id: u32) {
    let mut text = dir.text(TMX);
    let (at, tag) = text.match_indices("\"csv\">\n").nth(layer).unwrap();
    let start = at + tag.len();
    text.replace_range(start..start + text[start..].find(',').unwrap(), &id.to_string());
    dir.write(TMX, text);
}

/// Paints some cells of a drawing, each with a pattern of its own.
fn paint(dir: &Sandbox, path: &str, cells: impl IntoIterator<Item = usize>) -> Painting {
    let mut painting = Painting::read(&dir.read(path));
    for cell in cells {
        for (nth, number) in noise(cell as u64 + path.len() as u64, 256, 200).into_iter().enumerate() {
            painting.pixels[(cell / WIDTH * 16 + nth / 16) * 16 * WIDTH + cell % WIDTH * 16 + nth % 16] =
                number % 16;
        }
    }
    dir.write(path, true_colour_png(painting.width, &painting.colours()));
    painting
}

#[test]
fn a_level_and_its_tiles_are_found_with_no_rule() {
    let dir = game();
    dir.ok("extract GAME -o work --convert");
    assert!(Painting::read(&dir.read(PNG)).pixels == drawn(&dir, "GAME", "LEVEL1.MAP"));
    assert!(dir.text("work/pictures.html").contains("assets/LEVEL1.MAP.png"));
    assert!(dir.text(TMX).contains(r#"<image source="GFX/TILES.BLK.png""#));
    dir.ok("convert work");
    assert!(Painting::read(&dir.read(PNG)).pixels == drawn(&dir, "GAME", "LEVEL1.MAP"));
}

#[test]
fn a_level_with_no_tiles_has_numbered_ones_and_can_be_edited() {
    let dir = Sandbox::with(&[("GAME/LEVEL1.MAP", &shipped(&level(1), PackOptions::new()))]);
    dir.ok("extract GAME -o work --convert");
    stamp(&dir, 0, 1 + 200);
    dir.ok("build work -o OUT");
    assert_eq!(cells(&payload(&dir, "OUT/LEVEL1.MAP"))[2], cells(&level(1))[2] & FLAGS | 200);
    dir.write("work/assets/LEVEL1.MAP.tiles.png", dir.read("work/assets/LEVEL1.MAP.bits.png"));
    dir.refuses("build work -f -o OUT").says("LEVEL1.MAP.tiles.png: it only shows the tiles to Tiled");
}

#[test]
fn bytes_that_fill_no_row_are_a_header_or_lie_behind_the_cells() {
    let (cells, spare) = (&level(1)[4..], b"made by me");
    for (payload, skip) in [([spare, cells].concat(), 10), ([cells, spare].concat(), 0)] {
        let dir = game();
        dir.write("GAME/LEVEL1.MAP", shipped(&payload, PackOptions::new()));
        dir.ok("extract GAME -o work --convert");
        stamp(&dir, 0, 1 + 20);
        dir.ok("build work -o OUT");
        assert_eq!(self::payload(&dir, "OUT/LEVEL1.MAP")[skip + 1], 20);
    }
}

#[test]
fn two_tile_sets_that_are_numbered_in_turn_are_offered_together() {
    let pack = |payload: &[u8]| shipped(payload, PackOptions::new());
    let dir = Sandbox::with(&[
        ("GAME/ISLAND.MAP", &pack(&level(1))),
        ("GAME/SHEET1.BLK", &pack(&tiles()[..1024])),
        ("GAME/SHEET2.BLK", &pack(&tiles()[1024..])),
    ]);
    let dir = converted(dir, &TILES.replace("TILES", "SHEET?"));
    assert!(dir.text("work/rnc.toml").contains("# tiles = [\"SHEET1.BLK\", \"SHEET2.BLK\"]"));
}

#[test]
fn a_stamp_changes_only_its_bits() {
    let dir = ruled();
    let mut wanted = cells(&level(1));
    stamp(&dir, 0, (1 + 5) | 1 << 31);
    dir.ok("build work -o OUT");
    wanted[2] = wanted[2] & FLAGS | 0x205;
    assert_eq!(cells(&payload(&dir, "OUT/LEVEL1.MAP")), wanted);
    stamp(&dir, 1, 33 + 3);
    dir.ok("build work -f -o OUT");
    wanted[2] = 0xE05;
    assert_eq!(cells(&payload(&dir, "OUT/LEVEL1.MAP")), wanted);
}

#[test]
fn what_the_game_cannot_hold_is_refused_with_its_place() {
    let dir = ruled();
    let written = dir.text(TMX);
    for (id, why) in [
        (0, "the cell at 0, 0 is empty"),
        (1 | 1 << 29, "the cell at 0, 0 has a tile that is turned"),
        (1 | 1 << 30, "the cell at 0, 0 has a tile that is upside down"),
        (40, "belongs in the layer of that name"),
    ] {
        stamp(&dir, 0, id);
        dir.refuses("build work -o OUT").says("LEVEL1.MAP.tmx").says(why);
    }
    for (old, new, why) in [
        ("</map>", r#"<objectgroup id="3" name="Enemies"/></map>"#, "the layer \"Enemies\" was added"),
        (r#"infinite="0""#, r#"infinite="1""#, "it is infinite"),
        (r#"<layer id="1""#, r#"<layer offsetx="8" id="1""#, "has an offset"),
        (r#"name="GFX/TILES.BLK.png""#, r#"name="Mine""#, "the set \"Mine\", which the game lacks"),
        ("</data>", ",1</data>", "does not have the map's 1200 cells"),
    ] {
        dir.write(TMX, written.replace(old, new));
        dir.refuses("build work -o OUT").says(why);
    }
    dir.write(TMX, written);
    stamp(&dir, 0, 20);
    paint(&dir, PNG, [7]);
    dir.refuses("build work -o OUT").says("both its .tmx file and its PNG were edited");
}

/// The file with one more row in each layer.
fn taller(tmx: &str) -> String {
    let rows = format!("height=\"{HEIGHT}\"");
    tmx.replace(&rows, &format!("height=\"{}\"", HEIGHT + 1))
        .replacen("\n</data>", &format!("{} \n </data>", ",2".repeat(WIDTH)), 1)
        .replacen("\n</data>", &format!("{}\n</data>", ",0".repeat(WIDTH)), 1)
}

#[test]
fn a_map_is_resized_only_where_its_size_is_a_field() {
    let dir = ruled();
    dir.write(TMX, taller(&dir.text(TMX)));
    dir.ok("build work -o OUT");
    let mut wanted = [cells(&level(1)), vec![1; WIDTH]].concat();
    wanted[1] += 1;
    assert_eq!(cells(&payload(&dir, "OUT/LEVEL1.MAP")), wanted);

    let dir = converted(game(), &[TILES, MAPS].concat().replace(r#"{ at = 2, as = "u16be" }"#, "30"));
    dir.write(TMX, taller(&dir.text(TMX)));
    dir.refuses("build work -o OUT").says("no field is known that holds its height");
}

/// The file with its layers in another of Tiled's formats.
fn in_format(tmx: &str, format: &str) -> String {
    use base64::Engine;
    use std::io::Read;

    let mut layers = tmx.split("<data encoding=\"csv\">");
    let mut text = layers.next().unwrap().to_owned();
    for (csv, rest) in layers.filter_map(|layer| layer.split_once("</data>")) {
        let ids = csv.split(',').map(|id| id.trim().parse::<u32>().unwrap());
        let bytes: Vec<_> = ids.clone().flat_map(u32::to_le_bytes).collect();
        let mut packed = Vec::new();
        match format {
            "gzip" => {
                _ = flate2::read::GzEncoder::new(&bytes[..], Default::default()).read_to_end(&mut packed)
            }
            "zlib" => {
                _ = flate2::read::ZlibEncoder::new(&bytes[..], Default::default()).read_to_end(&mut packed)
            }
            "zstd" => {
                packed =
                    ruzstd::encoding::compress_to_vec(&bytes[..], ruzstd::encoding::CompressionLevel::Fastest)
            }
            _ => packed = bytes,
        }
        text += &match format {
            "csv" => format!("<data encoding=\"csv\">{csv}"),
            "xml" => ids.fold("<data>".into(), |all, id| format!("{all}<tile gid=\"{id}\"/>")),
            _ => format!(
                "<data encoding=\"base64\" compression=\"{format}\">{}",
                base64::prelude::BASE64_STANDARD.encode(packed)
            ),
        };
        text = text + "</data>" + rest;
    }
    text
}

#[test]
fn tiled_draws_a_map_as_we_do_and_saves_it_in_any_format() {
    if !installed("tmxrasterizer", "--help") {
        return;
    }
    let dir = ruled();
    stamp(&dir, 0, (1 + 5) | 1 << 31);
    dir.ok("convert work");
    dir.ok("build work -o WANTED");
    dir.tool(&format!("env QT_QPA_PLATFORM=offscreen tmxrasterizer {TMX} tiled.png"));
    assert!(dir.tool_bytes("convert tiled.png rgb:-") == Painting::read(&dir.read(PNG)).colours().concat());

    let written = dir.text(TMX);
    for format in ["csv", "xml", "", "gzip", "zlib", "zstd"] {
        // Tiled keeps the format that a file has.
        dir.write("work/assets/given.tmx", in_format(&written, format));
        dir.tool(&format!("env QT_QPA_PLATFORM=offscreen XDG_CONFIG_HOME=config tiled --export-map tmx work/assets/given.tmx {TMX}"));
        assert!(dir.text(TMX).contains("tiledversion") && dir.text(TMX).contains(format), "{format}");
        dir.ok("build work -f -o OUT");
        dir.assert_has("OUT/LEVEL1.MAP", &dir.read("WANTED/LEVEL1.MAP"));
    }
}

#[test]
fn painted_maps_share_the_free_tiles_and_leave_each_other_alone() {
    let dir = ruled();
    let mut first = paint(&dir, PNG, 0..7);
    // The cell beside the last one mirrors it.
    for row in first.pixels.chunks_mut(16 * WIDTH).take(16) {
        (0..16).for_each(|x| row[7 * 16 + x] = row[7 * 16 - 1 - x]);
    }
    dir.write(PNG, first.indexed(png::BitDepth::Eight));
    dir.ok("build work -o OUT");
    assert!(drawn(&dir, "OUT", "LEVEL1.MAP") == first.pixels);
    assert!(drawn(&dir, "OUT", "LEVEL2.MAP") == drawn(&dir, "GAME", "LEVEL2.MAP"));
    let [old, new] = [level(1), payload(&dir, "OUT/LEVEL1.MAP")].map(|level| cells(&level));
    assert!(old.iter().zip(&new).all(|(old, new)| old & FLAGS == new & FLAGS));
    assert_eq!(new[2 + 7] & !FLAGS, new[2 + 6] & !FLAGS | 0x200);

    let free = 32
        - [1, 2]
            .iter()
            .flat_map(|&seed| cells(&level(seed)).split_off(2))
            .map(|cell| cell & 0x1FF)
            .collect::<std::collections::HashSet<_>>()
            .len();
    let second = paint(&dir, "work/assets/LEVEL2.MAP.png", 100..100 + free - 7);
    dir.ok("build work -f -o OUT");
    assert!(
        drawn(&dir, "OUT", "LEVEL1.MAP") == first.pixels && drawn(&dir, "OUT", "LEVEL2.MAP") == second.pixels
    );
    dir.ok("convert work");
    paint(&dir, "work/assets/LEVEL2.MAP.png", 200..203);
    dir.refuses("build work -f -o OUT").says("it needs 3 new tiles, and 0 of the 32 are free");

    dir.ok("revert work LEVEL1.MAP").says("LEVEL2.MAP");
    dir.ok("build work -f -o OUT");
    for name in ["LEVEL1.MAP", "LEVEL2.MAP", "GFX/TILES.BLK"] {
        dir.assert_has(&format!("OUT/{name}"), &dir.read(format!("GAME/{name}")));
    }
}

#[test]
fn a_drawing_of_tiles_that_have_changed_since_is_refused() {
    let dir = ruled();
    paint(&dir, PNG, [0]);
    dir.write("work/files/GFX/TILES.BLK", noise(1, tiles().len(), 256));
    dir.refuses("build work -o OUT").says("TILES.BLK was edited too");
}

#[test]
fn mods_of_different_cells_stack() {
    let dir = ruled();
    let written = dir.text(TMX);
    stamp(&dir, 0, 21);
    dir.ok("build work -o A --mod a.zip");
    let last = written.find("\n</data>").unwrap();
    dir.write(TMX, [&written[..written[..last].rfind(',').unwrap()], ",22", &written[last..]].concat());
    dir.ok("build work -o B --mod b.zip");
    dir.ok("apply a.zip b.zip GAME -o OUT");
    let both = cells(&payload(&dir, "OUT/LEVEL1.MAP"));
    assert_eq!([both[2], both[1 + WIDTH * HEIGHT]].map(|cell| cell & 0x1FF), [20, 21]);
}

const SCREEN: &str = r#"
[[asset]]
path = "CHARS"
kind = "picture"
layout = "megadrive"
palette = "COLOURS"

[[asset]]
path = "COLOURS"
kind = "palette"
colours = "megadrive"

[[asset]]
path = "BLOCKS"
kind = "map"
cell = "u16be"
block = [2, 2]
tile-bits = "0-10"
mirror-bit = 11
flip-bit = 12
palette-bits = "13-14"
tiles = "CHARS"

[[asset]]
path = "SCREEN"
kind = "map"
layout = "columns"
height = 3
first = 1
tiles = "BLOCKS"
"#;

/// The colour numbers that a Mega Drive would show for the screen of 4 x 3 blocks in a game.
fn screen(dir: &Sandbox, game: &str) -> Vec<u8> {
    let [screen, blocks, chars] =
        ["SCREEN", "BLOCKS", "CHARS"].map(|name| payload(dir, &format!("{game}/{name}")));
    let pixel = |x: usize, y: usize| {
        let block = usize::from(screen[x / 16 * 3 + y / 16]) - 1;
        let cell = usize::from(cells(&blocks)[4 * block + y / 8 % 2 * 2 + x / 8 % 2]);
        let [x, y] =
            [(x, 11), (y, 12)].map(|(at, bit)| if cell >> bit & 1 == 1 { 7 - at % 8 } else { at % 8 });
        (cell >> 13 & 3) as u8 * 16 + (chars[(cell & 0x7FF) * 32 + y * 4 + x / 2] >> (4 - x % 2 * 4) & 15)
    };
    (0..48 * 64).map(|at| pixel(at % 64, at / 64)).collect()
}

#[test]
fn a_screen_of_blocks_in_columns_with_several_palettes_is_painted_whole() {
    let pack = |payload: &[u8]| shipped(payload, PackOptions::new());
    let words = |all: Vec<u16>| all.into_iter().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    let dir = Sandbox::with(&[
        ("GAME/CHARS", &pack(&[noise(1, 8 * 32, 256), vec![0; 8 * 32]].concat())),
        ("GAME/COLOURS", &words((0..64).map(|nth| (nth & 7) << 1 | (nth >> 3) << 5).collect())),
        ("GAME/BLOCKS", &pack(&words((0..24).map(|nth| (nth % 8) | (nth * 5 % 32) << 11).collect()))),
        ("GAME/SCREEN", &pack(&[1, 2, 3, 4, 1, 2, 3, 4, 4, 3, 2, 1])),
    ]);
    let dir = converted(dir, SCREEN);
    let path = "work/assets/SCREEN.png";
    let mut painting = Painting::read(&dir.read(path));
    assert!(painting.pixels == screen(&dir, "GAME"));
    (0..64).for_each(|nth| painting.pixels[(16 + nth / 8) * 64 + 40 + nth % 8] = 32 + nth as u8 % 13);
    dir.write(path, true_colour_png(64, &painting.colours()));
    dir.ok("build work -o OUT");
    assert!(screen(&dir, "OUT") == painting.pixels);

    painting.pixels[16 * 64 + 40] = 5;
    dir.write(path, true_colour_png(64, &painting.colours()));
    dir.refuses("build work -f -o OUT").says("the tile at").says("has colours of several palettes");
    dir.ok("build work -f -o OUT --nearest");
}

#[test]
fn a_screenshot_of_a_level_gives_its_tiles_their_colours() {
    let dir = game();
    std::fs::remove_file(dir.path("GAME/GFX/TILES.PAL")).unwrap();
    let colour = |number: u8| [number * 16, 255 - number * 8, number % 4 * 64];
    let level = drawn(&dir, "GAME", "LEVEL2.MAP");
    let seen: Vec<_> = level
        .chunks(16 * WIDTH)
        .skip(37)
        .take(200)
        .flat_map(|row| &row[101..421])
        .map(|&it| colour(it))
        .collect();
    dir.write("shot.png", true_colour_png(320, &seen));
    dir.ok("extract GAME -o work --convert --screenshot shot.png").says("LEVEL2.MAP");
    let wanted: Vec<_> = drawn(&dir, "GAME", "LEVEL1.MAP").into_iter().map(colour).collect();
    assert!(Painting::read(&dir.read(PNG)).colours() == wanted);
    assert!(!dir.ok("build work -o out").stderr.contains("its rules have changed"));
}
