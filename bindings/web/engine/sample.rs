//! The data of a small game, for a visitor who has none at hand. It has no code.

use rnc::{Error, Level, PackOptions};

const WIDTH: i32 = 320;
const HEIGHT: i32 = 200;

/// The palette has a ramp of 16 colours between each pair, in VGA's 6 bits.
const RAMPS: [[[i32; 3]; 2]; 6] = [
    [[3, 3, 14], [58, 26, 28]],
    [[20, 8, 2], [63, 61, 34]],
    [[1, 5, 8], [14, 38, 22]],
    [[5, 5, 9], [58, 58, 63]],
    [[1, 6, 16], [18, 44, 58]],
    [[24, 2, 6], [63, 44, 34]],
];
const SKY: i32 = 0;
const GOLD: i32 = 16;
const GRASS: i32 = 32;
const STONE: i32 = 48;
const WATER: i32 = 64;
const RED: i32 = 80;

const TITLE: [&str; 7] = [
    "#      ###  #   # ##### ##### ####  #   #",
    "#     #   # ##  #   #   #     #   # ##  #",
    "#     #   # # # #   #   #     #   # # # #",
    "#     ##### #  ##   #   ####  ####  #  ##",
    "#     #   # #   #   #   #     # #   #   #",
    "#     #   # #   #   #   #     #  #  #   #",
    "##### #   # #   #   #   ##### #   # #   #",
];

const KEEPER: &str =
    "   rrrr   ,  rrrrrr  ,  ssess   ,  sssss   ,  bbbb  d , bbbbbbsd , sbbbb ggg,  bbbb gGg,  bbbb ggg";
const LEGS: [&str; 3] = ["  d  d    ,  dd dd   ", " d    d   , dd   dd  ", "   dd     ,   ddd    "];
const OTHERS: [&str; 4] = [
    "d        d,dd  dd  dd,dddGddGddd, dddddddd ,  d dd d  ",
    "    dd    ,  dGddGd  , dddddddd ,ddd dd ddd,d        d",
    " rr rr ,rsrrrrr,rrrrrrr, rrrrr ,  rrr  ,   r   ",
    " ggg      ,gG gggggGg, ggg  g g ",
];

const TEXTS: [&str; 3] = [
    "THE LAST LIGHT\n\nThe light on Gull Rock went out at dusk, and the ships are due at dawn.\nThe keeper takes the lantern, and \
     climbs down to the caves under the rock.\nSomewhere in the caves is the oil for the light.\n",
    "THE CAVES\n\nThe bats in the caves fear the lantern, but the lantern burns the oil.\nWalk in the dark to save the oil, and \
     listen for the bell.\nWhen the bell rings, the tide is coming into the caves.\n",
    "THE STAIRS\n\nThe keeper has the oil, and the tide is at the foot of the stairs.\nThere are ninety stairs to the light, \
     and the tide climbs the stairs too.\nThe ships are in sight. Run for the light!\n",
];

fn scatter(x: i32, y: i32) -> i32 {
    ((x.wrapping_mul(73_856_093) ^ y.wrapping_mul(19_349_663)).wrapping_mul(83_492_791) >> 12) & 1023
}

fn wave(x: i32, period: f32, height: f32) -> i32 {
    (height * ((x as f32 / period).sin() + 0.4 * (x as f32 / period * 2.7).sin())) as i32
}

/// A colour of a ramp, for a brightness from 0 to 31. The odd ones are a pattern of dots.
fn shade(ramp: i32, light: i32, x: i32, y: i32) -> i32 {
    ramp + ((light + (x + y) % 2) / 2).clamp(0, 15)
}

fn title(x: i32, y: i32) -> i32 {
    let is_letter = |x: i32, y: i32| {
        x >= 16
            && y >= 24
            && TITLE.get((y - 24) as usize / 5).and_then(|row| row.as_bytes().get((x - 16) as usize / 5))
                == Some(&b'#')
    };
    let tower = (x - 256).abs();
    let rock = 128 + (x - 262).pow(2) / 130 + wave(x, 7.0, 2.0);
    match () {
        _ if is_letter(x, y) => shade(GOLD, 31 - (y - 24) / 2, x, y),
        _ if is_letter(x - 2, y - 2) => SKY,
        _ if y > rock => shade(GRASS, 20 - (y - rock) / 3, x, y),
        _ if y > 78 && tower < 8 + (y - 78) / 12 => {
            shade(if y / 12 % 2 == 0 { RED } else { STONE }, 18 - (x - 256), x, y)
        }
        _ if y > 66 && y <= 78 && tower < 7 => GOLD + 15,
        _ if y > 56 && y <= 66 && tower < y - 56 => RED + 2,
        _ if y > 150 => shade(WATER, 18 - (y - 150) / 4 + wave(x + 37 * y, 9.0, 3.0), x, y),
        _ if x < 256 && (y - 72 - tower / 9).abs() < 2 + tower / 12 && (x + y) % 2 == 0 => {
            shade(GOLD, 30 - tower / 12, x, y)
        }
        _ if y < 90 && scatter(x, y) > 1020 => STONE + 14,
        _ => shade(SKY, y * y / 720, x, y),
    }
}

fn cave(x: i32, y: i32) -> i32 {
    let glow = 30 - ((x - 130).pow(2) + 2 * (y - 130).pow(2)).isqrt() / 5;
    let roof = 36 + wave(x, 23.0, 12.0) + (x % 26 - 13).abs() * 2;
    let floor = 150 + wave(x, 41.0, 8.0);
    match () {
        _ if (x - 130).abs() < 4 && (126..138).contains(&y) => GOLD + 15,
        _ if y < roof => shade(STONE, 4 + glow.max(0) / 2 + scatter(x / 4, y / 4) % 3, x, y),
        _ if y > 176 => shade(WATER, 10 + wave(x + 37 * y, 9.0, 3.0), x, y),
        _ if y > floor => shade(STONE, 7 + glow.max(0) / 2 - (y - floor) / 6, x, y),
        _ => shade(if glow > 0 { GOLD } else { SKY }, glow - 4, x, y),
    }
}

fn screen(colour: fn(i32, i32) -> i32) -> Vec<u8> {
    (0..WIDTH * HEIGHT).map(|at| colour(at % WIDTH, at / WIDTH) as u8).collect()
}

/// A bank as Bullfrog's games for the PC have them, and its index. Each letter becomes 2 by 2 pixels.
fn sprites() -> [Vec<u8>; 2] {
    let inks = [
        (b'r', RED + 5),
        (b's', RED + 14),
        (b'b', WATER + 9),
        (b'g', GOLD + 10),
        (b'G', GOLD + 15),
        (b'd', STONE + 5),
    ];
    let run = |letter: u8| match inks.iter().find(|ink| ink.0 == letter).map_or(SKY, |ink| ink.1) as u8 {
        _ if letter == b' ' => vec![0xFE],
        colour => vec![2, colour, colour],
    };
    let (mut bank, mut index) = (Vec::new(), vec![0; 6]);
    for drawing in LEGS.map(|legs| format!("{KEEPER},{legs}")).into_iter().chain(OTHERS.map(String::from)) {
        let rows: Vec<_> = drawing.split(',').flat_map(|row| [row; 2]).collect();
        index.extend(
            (bank.len() as u32).to_le_bytes().into_iter().chain([2 * rows[0].len() as u8, rows.len() as u8]),
        );
        bank.extend(rows.iter().flat_map(|row| row.bytes().flat_map(run).chain([0])));
    }
    [bank, index]
}

/// The map of the island has so many cells, and a tile so many pixels each way.
const ISLAND: [i32; 2] = [40, 24];
const TILE: i32 = 16;

/// The bits of each of the first 16 tiles say which of its corners are land. The others are grass, with things on it.
fn shore_tiles() -> Vec<u8> {
    let colour = |tile: i32, x: i32, y: i32| {
        let weights = [(15 - x) * (15 - y), x * (15 - y), (15 - x) * y, x * y];
        let land: i32 =
            (0..4).filter(|corner| tile > 15 || tile >> corner & 1 == 1).map(|corner| weights[corner]).sum();
        let from_middle = (2 * x - 15).pow(2) + (2 * y - 15).pow(2);
        match (tile, land) {
            (16.., _) if from_middle < 130 - (tile - 16) / 4 * 30 => {
                [GRASS, STONE, RED, GOLD][tile as usize % 4] + 14 - (x + y) / 3
            }
            (_, ..=90) => WATER + 5 + land / 12 + i32::from((x + 4 * y) % 16 < 3),
            (_, ..=135) => GOLD + 12,
            _ => GRASS + 15 - (land - 135) / 20 - i32::from(scatter(x, y) > 940),
        }
    };
    (0..32 * TILE * TILE).map(|at| colour(at / (TILE * TILE), at % TILE, at / TILE % TILE) as u8).collect()
}

/// A byte each for the width and the height, and for each cell.
fn island() -> Vec<u8> {
    let [width, height] = ISLAND;
    let is_land = |x: i32, y: i32| {
        let from_middle = (x - width / 2).pow(2) + 3 * (y - height / 2).pow(2);
        from_middle + 14 * wave(x + 2 * y, 2.3, 5.0) + scatter(x, y) / 9 < 290
    };
    let cell =
        |x: i32, y: i32| match (0..4).map(|nth| i32::from(is_land(x + nth % 2, y + nth / 2)) << nth).sum() {
            15 if scatter(y, x) > 900 => 16 + scatter(x, y) % 16,
            corners => corners,
        };
    ISLAND
        .into_iter()
        .chain((0..width * height).map(|at| cell(at % width, at / width)))
        .map(|it| it as u8)
        .collect()
}

/// An 8SVX file of a second.
fn bell() -> Vec<u8> {
    const RATE: u16 = 8000;

    let chunk = |name: &[u8], bytes: &[u8]| [name, &(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let sample = |nth: u16| {
        let time = f32::from(nth) / f32::from(RATE);
        let tone = |hertz: f32| (std::f32::consts::TAU * hertz * time).sin();
        ((80.0 * tone(500.0) + 40.0 * tone(1200.0)) * (-8.0 * (time % 0.5)).exp()) as i8 as u8
    };
    let header =
        [&u32::from(RATE).to_be_bytes()[..], &[0; 8], &RATE.to_be_bytes(), &[1, 0, 0, 1, 0, 0]].concat();
    chunk(
        b"FORM",
        &[&b"8SVX"[..], &chunk(b"VHDR", &header), &chunk(b"BODY", &Vec::from_iter((0..RATE).map(sample)))]
            .concat(),
    )
}

/// Its files by their paths.
pub fn game() -> Result<Vec<(String, Vec<u8>)>, Error> {
    let pack = |payload: &[u8]| rnc::pack(payload, &PackOptions::new().level(Level::ProPack));
    let colour = |nth: usize| {
        RAMPS.get(nth / 16).map_or([0; 3], |[from, to]| {
            [0, 1, 2].map(|part| (from[part] + (to[part] - from[part]) * (nth % 16) as i32 / 15) as u8)
        })
    };
    let palette = Vec::from_iter((0..256).flat_map(colour));
    let [bank, index] = sprites();
    let mut texts = vec![0; 4 * TEXTS.len()];
    for (row, text) in TEXTS.iter().enumerate() {
        let offset = texts.len() as u32;
        texts[4 * row..][..4].copy_from_slice(&offset.to_le_bytes());
        texts.extend(pack(text.as_bytes())?);
    }
    let files = [
        ("ATTRACT.RAW", pack(&screen(title))?),
        ("BELL.IFF", pack(&bell())?),
        ("CAVE.RAW", pack(&screen(cave))?),
        ("GAME.PAL", palette),
        ("ISLAND.BLK", pack(&shore_tiles())?),
        ("ISLAND.MAP", pack(&island())?),
        ("KEEPER.DAT", pack(&bank)?),
        ("KEEPER.TAB", index),
        ("STORY.DAT", texts),
    ];
    Ok(files.map(|(name, bytes)| (format!("Lantern/{name}"), bytes)).into())
}
