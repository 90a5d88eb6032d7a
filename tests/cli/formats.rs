//! The formats of the seed games and of outside tools. Each is made as its own writer makes it, and read as its game does.

use crate::assets::screen;
use crate::common::payloads::{noise, text};
use crate::common::peers::{from_environment, has_image_magick, installed};
use crate::painting::{Painting, true_colour_png};
use crate::sandbox::{Sandbox, shipped, tree};
use rnc::PackOptions;

fn long(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(bytes[at..][..4].try_into().unwrap()) as usize
}

fn longs(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as u32).to_le_bytes()).collect()
}

/// Of 16 bits and 22,050 Hz.
fn wav(channels: usize, samples: &[u8]) -> Vec<u8> {
    let format = longs(&[16, channels << 16 | 1, 22_050, 44_100 * channels, 16 << 16 | (2 * channels)]);
    [
        b"RIFF",
        &longs(&[36 + samples.len()])[..],
        b"WAVEfmt ",
        &format,
        b"data",
        &longs(&[samples.len()]),
        samples,
    ]
    .concat()
}

/// A bank of three rows for two sounds, with row 0 and the footer of KeeperFX's writer.
fn sound_bank(sounds: &[Vec<u8>; 2]) -> Vec<u8> {
    let [first, second] = sounds
        .clone()
        .map(|sound| [sound.clone(), vec![0; sound.len().next_multiple_of(16) - sound.len()]].concat());
    let data_len = first.len() + second.len();
    let row = |at: usize, len: usize| [vec![0; 18], longs(&[at, 0, len]), vec![0; 2]].concat();
    let rows =
        [row(0, data_len + 128), row(0, first.len()), row(first.len(), second.len()), row(0, first.len())];
    let entries = [vec![0xFF; 32], longs(&[data_len, 0, 128, data_len]), vec![0xFF; 96]].concat();
    let footer = [vec![0; 16], longs(&[data_len, 128]), vec![0; 48], longs(&[data_len + 128])].concat();
    [first, second, rows.concat(), vec![0; 18], entries, footer].concat()
}

/// Each sound as the game finds it.
fn sounds_of(bank: &[u8]) -> Vec<Vec<u8>> {
    let entry = long(bank, bank.len() - 4) + 18 + 2 * 16;
    let rows = &bank[long(bank, entry)..][..long(bank, entry + 8)];
    assert_eq!([long(bank, bank.len() - 60), long(rows, 26)], [long(bank, entry), entry - 50]);
    let sound = |row: &[u8]| {
        let file = &bank[long(bank, entry + 4) + long(row, 18)..][..long(row, 26)];
        file[..8 + long(file, 4)].to_vec()
    };
    rows.chunks(32).skip(1).map(sound).collect()
}

fn edit_first_sound(dir: &Sandbox) {
    let mut expected = sounds_of(&dir.read("game/SOUND.DAT"));
    dir.ok("extract game -o work --convert");
    (expected[0], expected[2]) = (wav(1, &noise(3, 5002, 256)), wav(1, &noise(3, 5002, 256)));
    dir.write("work/assets/SOUND.DAT.parts/2-0001.wav", &expected[0]);
    dir.ok("build work -o out");
    assert!(sounds_of(&dir.read("out/SOUND.DAT")) == expected);
}

#[test]
fn a_sound_of_a_bank_grows_and_the_others_stay() {
    let sounds = [wav(1, &noise(1, 1000, 256)), wav(1, &noise(2, 602, 256))];
    edit_first_sound(&Sandbox::with(&[("game/SOUND.DAT", &sound_bank(&sounds))]));
}

#[test]
#[ignore = "needs RNC_SNDBANKER"]
fn so_does_one_of_a_bank_that_sndbanker_wrote() {
    let dir =
        Sandbox::with(&[("a.wav", &wav(1, &noise(1, 1000, 256))), ("b.wav", &wav(1, &noise(2, 602, 256)))]);
    dir.write("list.txt", "SOUND\na.wav 1\nb.wav 2\na.wav 3\n");
    dir.write("game/KEEPER.EXE", "");
    dir.tool(&format!("{} -o game/SOUND.DAT ./list.txt", from_environment("RNC_SNDBANKER").display()));
    edit_first_sound(&dir);
}

/// Each frame as the game takes it: its size, the size and the place of its frame, and its bytes up to the next row's.
fn frames_of(dir: &Sandbox, game: &str) -> Vec<([u8; 6], Vec<u8>)> {
    let (bank, index) = (dir.read(format!("{game}/CREATURE.JTY")), dir.read(format!("{game}/CREATURE.TAB")));
    let rows: Vec<_> = index.chunks(16).collect();
    assert_eq!(rows[rows.len() - 1], [longs(&[bank.len()]), vec![0; 12]].concat());
    let frame = |pair: &[&[u8]]| {
        ([4, 5, 6, 7, 10, 11].map(|at| pair[0][at]), bank[long(pair[0], 0)..long(pair[1], 0)].to_vec())
    };
    rows.windows(2).map(frame).collect()
}

#[test]
fn a_frame_of_a_creature_is_filled_enlarged_and_added_in_its_order() {
    let sprite = b"\x02\x01\x02\0\x02\x03\x04\0\x80";
    let row = |at: usize, side: u8| [longs(&[at]), vec![side, side, 4, 4, 0, 3, 1, 1, 0, 0, 0, 0]].concat();
    let index = [row(0, 2), row(9, 0), row(10, 2), longs(&[19, 0, 0, 0])].concat();
    let dir = Sandbox::with(&[
        ("game/CREATURE.JTY", &[&sprite[..], b"\x80", sprite].concat()),
        ("game/CREATURE.TAB", &index),
    ]);
    dir.ok("extract game -o work --convert");
    for (name, width) in [("0000", 6), ("0001", 1), ("0003", 3)] {
        dir.write(
            format!("work/assets/CREATURE.JTY/{name}.png"),
            true_colour_png(width, &vec![[7; 3]; width]),
        );
    }
    dir.ok("build work -o out");
    let run = |width: u8, mark: &[u8]| [&[width][..], &vec![7; width.into()], &[0], mark].concat();
    let expected = [
        ([6, 1, 7, 4, 1, 1], run(6, b"\x80")),
        ([1, 1, 7, 4, 0, 0], run(1, b"\x80")),
        ([2, 2, 7, 4, 1, 1], sprite.to_vec()),
        ([3, 1, 3, 1, 0, 0], run(3, b"")),
    ];
    assert_eq!(frames_of(&dir, "out"), expected);
}

#[test]
fn dungeon_keepers_french_and_its_second_textures_are_right() {
    let french = b"\xB7 l'\xD2tre \x82trange\0Le C\x90SAR du donjon\0";
    let dir = Sandbox::with(&[
        ("game/TEXT.DAT", french),
        ("game/TMAPB000.DAT", &noise(1, 32 << 10, 256)),
        ("game/KEEPER.EXE", b""),
    ]);
    dir.ok("extract game -o work --convert");
    assert!(dir.text("work/assets/TEXT.DAT.po").contains("À l'Être étrange"));
    assert!(
        Painting::read(&dir.read("work/assets/TMAPB000.DAT.png")).pixels == dir.read("game/TMAPB000.DAT")
    );
}

#[test]
fn a_screen_of_magic_pockets_with_no_colours_is_grey_and_gets_offers() {
    let pixels = screen();
    let word = |group: &[u8], plane: usize| {
        group.iter().fold(0_u16, |word, pixel| word << 1 | u16::from(pixel >> plane & 1))
    };
    let planes =
        pixels.chunks(16).flat_map(|group| (0..4).flat_map(move |plane| word(group, plane).to_be_bytes()));
    let picture = [vec![0; 34], planes.collect(), vec![0; 32]].concat();
    let colours = (0..16).flat_map(|nth| [4 * nth, 3 * nth, 2 * nth + nth % 2]);
    let program = [b"MZ".to_vec(), vec![0x90; 2000], colours.collect(), vec![0x90; 99]].concat();
    let dir = Sandbox::with(&[
        ("game/NEW.PIP", &shipped(&picture, PackOptions::new())),
        ("game/GAMEU.EXE", &program),
    ]);
    dir.ok("extract game -o work --convert");
    assert_eq!(Painting::read(&dir.read("work/assets/NEW.PIP.png")).palette[15], [255; 3]);
    assert_eq!(tree(&dir.path("work/assets")).len(), 1);
    assert!(dir.text("work/rnc.toml").contains("# palette = { in = \"GAMEU.EXE\", at = 2002"));
}

#[test]
fn a_file_that_only_starts_a_payload_is_a_part_of_it() {
    let tim = [longs(&[0x10, 2, 12 + 32, 0, 4 << 16 | 4]), noise(1, 32, 256)].concat();
    for (file, extension) in [(wav(1, &noise(1, 400, 256)), "wav"), (tim, "tim")] {
        let rest = noise(2, 3000, 256);
        let dir = Sandbox::with(&[("game/DATA", &[&file[..], &rest].concat())]);
        dir.ok("extract game -o work --convert");
        let (path, mut new) = (dir.only_file("work/assets", extension), file.clone());
        *new.last_mut().unwrap() ^= 1;
        dir.write(&path, &new);
        dir.ok("build work -o out");
        dir.assert_has("out/DATA", &[new, rest].concat());
        dir.write(&path, wav(1, &[1; 500]));
        dir.refuses("build work -n").says("keep its length");
    }
}

#[test]
fn a_stereo_sound_keeps_its_channels_and_a_broken_wav_is_refused() {
    let dir = Sandbox::with(&[("game/SOUND.DAT", &sound_bank(&[wav(2, &[0; 400]), wav(1, &[0; 400])]))]);
    dir.ok("extract game -o work --convert");
    let path = "work/assets/SOUND.DAT.parts/2-0001.wav";
    let mut in_8_bits = wav(2, &[0xC0, 0x40].repeat(100));
    in_8_bits[34] = 8;
    dir.write(path, &in_8_bits);
    dir.ok("build work -o out");
    assert!(sounds_of(&dir.read("out/SOUND.DAT"))[0] == wav(2, &[0, 0x40, 0, 0xC0].repeat(100)));
    for (file, cause) in [(in_8_bits[..100].to_vec(), "cut short, by 144 bytes"), (wav(2, &[]), "no samples")]
    {
        dir.write(path, file);
        dir.refuses("build work -n").says(cause);
    }
}

#[test]
fn a_master_system_rom_keeps_its_checksum_and_hears_of_no_other_machine() {
    let sum = |rom: &[u8]| {
        rom[..0x7FF0].iter().chain(&rom[0x8000..]).fold(0_u16, |sum, &byte| sum.wrapping_add(byte.into()))
    };
    let mut rom = [noise(1, 0x9000, 256), shipped(&text(1, 3000), PackOptions::new())].concat();
    rom.resize(0x2_0000, 0xFF);
    rom[0x7FF0..0x8000].copy_from_slice(b"TMR SEGA\0\0\0\0\0\0\0\x4F");
    let checksum = sum(&rom).to_le_bytes();
    rom[0x7FFA..0x7FFC].copy_from_slice(&checksum);
    let dir = Sandbox::with(&[("game.sms", &rom)]);
    dir.ok("extract game.sms -o work");
    dir.write("work/files/00009000.bin", noise(2, 300, 256));
    let printed = dir.ok("build work -o out.sms").says("checksum");
    assert!(!printed.stderr.contains("warning") && !printed.stderr.contains("memory"), "{}", printed.stderr);
    let built = dir.read("out.sms");
    assert!(built != rom && built[0x7FFA..0x7FFC] == sum(&built).to_le_bytes());
}

#[test]
fn a_rom_takes_only_what_its_console_loads_unless_the_original_broke_that_rule() {
    let too_large = vec![7; 70_000];
    let mut rom = crate::sandbox::rom();
    let large = shipped(&too_large, PackOptions::new());
    rom[0x3000..][..large.len()].copy_from_slice(&large);
    let dir = Sandbox::with(&[("game.md", &rom)]);
    dir.ok("extract game.md -o work");
    dir.write("work/files/00003000.bin", vec![8; 70_000]);
    dir.ok("build work -n");
    dir.write("work/files/00001000.bin", too_large);
    dir.refuses("build work -n").says("megadrive cannot load it");
    dir.ok("build work -n --target 68000");
}

#[test]
fn a_table_is_no_picture_whatever_its_name() {
    let steps = noise(1, 4000, 40);
    let offsets =
        || steps.iter().scan(0_u32, |sum, &step| Some(*sum).inspect(|_| *sum += 2 + 2 * u32::from(step)));
    let relocations: Vec<_> = offsets().flat_map(u32::to_be_bytes).collect();
    let index: Vec<_> = offsets()
        .zip(&steps)
        .flat_map(|(at, &step)| [&(9 * at).to_be_bytes()[..], &[16 + step % 3, step]].concat())
        .collect();
    let dir = Sandbox::with(&[("game/A", &relocations), ("game/B", &index), ("game/C.TAB", &screen())]);
    dir.ok("extract game -o work --convert");
    assert!(dir.only_file("work/assets", "png").ends_with("C.TAB.png"));
}

#[test]
fn the_pixels_of_an_n64_are_read_and_written_with_their_mask() {
    let dir = Sandbox::with(&[("T", &[0xF8, 0x01, 0x07, 0xC1, 0x00, 0x3F, 0x12, 0x34].repeat(4))]);
    let form = "--set layout=rows --set width=4 --set depth=16 --set colours=n64";
    dir.ok(&format!("convert T -o t.png {form}"));
    if has_image_magick() {
        assert_eq!(
            dir.tool_bytes("convert t.png -depth 8 rgba:-")[..12],
            [255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 255]
        );
        assert_eq!(dir.tool_bytes("convert t.png -depth 8 rgba:-")[15], 0);
    }
    dir.write("t.png", true_colour_png(4, &[[0, 0, 255]; 16]));
    dir.ok(&format!("convert t.png --like T -o NEW {form}"));
    dir.assert_has("NEW", &[0x00, 0x3F].repeat(16));
}

#[test]
fn strings_of_16_bit_letters_behind_their_lengths_grow() {
    let message = |words: &str| {
        let letters = words.bytes().flat_map(|letter| [1, letter]).chain([0x75, 0x30]);
        [vec![0, 2 * words.len() as u8 + 2], letters.collect()].concat()
    };
    let file = |first: &str| [vec![0, 2], message(first), message("GET THE SHEEP"), vec![0x12; 6]].concat();
    let dir = Sandbox::with(&[("game/LANG", &file("HELLO"))]);
    let table: String =
        (b'A'..=b'Z').chain([b' ']).map(|letter| format!("01{letter:02X}={}\n", letter as char)).collect();
    dir.write("work/wide.tbl", table + "/7530\n");
    dir.write(
        "work/rnc.toml",
        "[[asset]]\npath = 'LANG'\nkind = 'strings'\nskip = 2\nlength = 'u16be'\ncode-page = 'wide.tbl'\n",
    );
    dir.ok("extract game -o work --convert -f");
    let po =
        dir.text("work/assets/LANG.po").replace("\"HELLO\"\nmsgstr \"\"", "\"HELLO\"\nmsgstr \"GUTEN TAG\"");
    dir.write("work/assets/LANG.po", po);
    dir.ok("build work -o out");
    dir.assert_has("out/LANG", &file("GUTEN TAG"));
}

#[test]
fn what_is_built_for_each_seed_game_unpacks_in_ancient() {
    if !installed("ancient", "--help") {
        return;
    }
    for (name, profile) in [("TEXT.DAT", "dungeon-keeper"), ("LEVEL1A.PIN", "magic-pockets")] {
        let dir = Sandbox::with(&[(&format!("game/{name}"), &shipped(&text(1, 9000), PackOptions::new()))]);
        dir.write("work/rnc.toml", format!("profile = '{profile}'"));
        dir.ok("extract game -o work -f");
        dir.write(format!("work/files/{name}"), text(2, 40_000));
        dir.ok("build work -o out");
        dir.tool(&format!("ancient decompress out/{name} unpacked"));
        dir.assert_has("unpacked", &text(2, 40_000));
    }
}
