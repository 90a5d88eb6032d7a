//! Strings as `.po` files, a game's own letters, and recordings.

use crate::common::payloads::{noise, text};
use crate::common::peers::installed;
use crate::sandbox::{Sandbox, shipped};
use rnc::PackOptions;

pub const PO: &str = "work/assets/LANG.DAT.po";

pub fn strings() -> Vec<Vec<u8>> {
    let sentences = (0..60).map(|seed| [b"The ", &text(seed, 12 + seed as usize % 17)[..], b"."].concat());
    [b"New game".to_vec(), b"Load \x01 game".to_vec(), b"Quit".to_vec()]
        .into_iter()
        .chain(sentences)
        .collect()
}

fn list(strings: &[Vec<u8>]) -> Vec<u8> {
    strings.iter().flat_map(|string| [&string[..], b"\0"].concat()).collect()
}

/// A table of 16-bit offsets, and its strings.
pub fn with_table(strings: &[Vec<u8>]) -> Vec<u8> {
    let offset = |nth: usize| ((2 * strings.len() + list(&strings[..nth]).len()) as u16).to_be_bytes();
    (0..strings.len()).flat_map(offset).chain(list(strings)).collect()
}

pub fn extracted(payload: &[u8], decisions: &str) -> Sandbox {
    let dir = Sandbox::with(&[("GAME/LANG.DAT", &shipped(payload, PackOptions::new()))]);
    dir.write("work/rnc.toml", decisions);
    dir.ok("extract GAME -o work --convert -f");
    dir
}

pub fn translate(dir: &Sandbox, original: &str, translation: &str) {
    let untranslated = format!("msgid \"{original}\"\nmsgstr \"\"");
    assert!(dir.text(PO).contains(&untranslated), "{}", dir.text(PO));
    dir.write(
        PO,
        dir.text(PO).replace(&untranslated, &format!("msgid \"{original}\"\nmsgstr \"{translation}\"")),
    );
}

pub fn built(dir: &Sandbox) -> Vec<u8> {
    dir.ok("build work -f -o out");
    rnc::unpack(&dir.read("out/LANG.DAT")).unwrap()
}

#[test]
fn a_table_follows_translations_of_any_length() {
    let mut strings = strings();
    let dir = extracted(&with_table(&strings), "code-page = 'cp437'");
    translate(&dir, "Load {01} game", "Charger {01} une partie e\u{301}gare\u{301}e");
    translate(&dir, "Quit", "Fin");
    dir.write(PO, dir.text(PO).replace("msgctxt \"row 2\"", "#, fuzzy\nmsgctxt \"row 2\""));
    strings[1] = b"Charger \x01 une partie \x82gar\x82e".into();
    assert!(built(&dir) == with_table(&strings));
    dir.ok("status work").says("1 of 63");
    dir.ok("grep égarée work").says("LANG.DAT");
}

#[test]
fn gettext_takes_our_file_and_we_take_its_own() {
    if !installed("msgfmt", "--version") {
        return;
    }
    let mut strings = strings();
    let dir = extracted(&with_table(&strings), "");
    let long = "a \"very\" long line, ".repeat(9);
    translate(&dir, "Quit", &long.replace('"', "\\\""));
    dir.tool(&format!("msgfmt --check -o lang.mo {PO}"));
    dir.write(PO, dir.tool(&format!("msgcat --sort-output --width=30 {PO}")));
    strings[2] = long.into();
    assert!(built(&dir) == with_table(&strings));
}

#[test]
fn a_list_keeps_its_slots_unless_the_game_counts() {
    let mut strings = strings();
    let dir = extracted(&list(&strings), "");
    translate(&dir, "New game", "Nouvelle partie");
    translate(&dir, "Quit", "Quitter");
    dir.refuses("build work -n")
        .says("\"New game\", is too long, by 7 bytes")
        .says("\"Quit\", is too long, by 3 bytes");

    let dir = extracted(&list(&strings), "[[asset]]\npath = 'LANG.DAT'\ncounted = true");
    translate(&dir, "Quit", "Quitter");
    strings[2] = b"Quitter".into();
    assert!(built(&dir) == list(&strings));
}

#[test]
fn no_byte_of_a_program_moves() {
    let program =
        |word: &[u8]| [&[0x4E, 0x75, 0, 0].repeat(200), word, &[0, 0x12, 0x04].repeat(200)].concat();
    let dir = extracted(&program(b"OPTIONS"), "[[asset]]\npath = '*'\nkind = 'strings'");
    translate(&dir, "OPTIONS", "CHOIX");
    assert!(built(&dir) == program(b"CHOIX\0\0"));

    let dir = extracted(&program(b"OPTIONS"), "[[asset]]\npath = '*'\nkind = 'text'");
    let path = "work/assets/LANG.DAT.txt";
    dir.write(path, dir.text(path).replace("OPTIONS", "PREFERENCES"));
    dir.refuses("build work -n").says("strings");
}

#[test]
fn a_tbl_file_gives_the_letters_and_a_mod_carries_it() {
    let mut strings = strings();
    let dir = Sandbox::with(&[("GAME/LANG.DAT", &shipped(&with_table(&strings), PackOptions::new()))]);
    dir.write("work/rnc.toml", "code-page = 'font.tbl'");
    dir.write("work/font.tbl", "8A=È\r\n");
    dir.ok("extract GAME -o work --convert -f");
    translate(&dir, "Quit", "ÀÊÈ");
    dir.refuses("build work -n").says("'À', 'Ê', which font.tbl lacks");
    dir.write(PO, dir.text(PO).replace("ÀÊÈ", "ENLÈVE"));
    strings[2] = b"ENL\x8AVE".into();
    assert!(built(&dir) == with_table(&strings));
    dir.ok("build work --mod mod.zip");
    dir.ok("extract GAME --mod mod.zip --convert -o theirs");
    assert!(dir.text("theirs/assets/LANG.DAT.po").contains("msgstr \"ENLÈVE\""));
}

fn wav(format: u16, channels: u16, rate: u32, bits: u16, samples: &[u8]) -> Vec<u8> {
    let chunk = |name: &[u8], data: &[u8]| [name, &(data.len() as u32).to_le_bytes(), data].concat();
    let frame = channels * bits / 8;
    let head = [
        &format.to_le_bytes()[..],
        &channels.to_le_bytes(),
        &rate.to_le_bytes(),
        &(rate * u32::from(frame)).to_le_bytes(),
        &frame.to_le_bytes(),
        &bits.to_le_bytes(),
    ];
    let chunks = [b"WAVE".to_vec(), chunk(b"fmt ", &head.concat()), chunk(b"data", samples)];
    chunk(b"RIFF", &chunks.concat())
}

#[test]
fn any_recording_keeps_its_pitch_and_its_length() {
    let dir = extracted(&noise(1, 3001, 9), "[[asset]]\npath = '*'\nkind = 'sound'\nrate = 11025");
    let path = "work/assets/LANG.DAT.wav";
    assert!(dir.read(path).len().is_multiple_of(2));
    let tone = |rate: u32| {
        (0..rate).map(move |nth| (nth as f32 * 440.0 * std::f32::consts::TAU / rate as f32).sin() / 2.0)
    };
    let stereo: Vec<_> =
        tone(44100).flat_map(|level| [((level * 32767.0) as i16).to_le_bytes(); 2]).flatten().collect();
    let floats: Vec<_> = tone(48000).flat_map(f32::to_le_bytes).collect();
    for file in [wav(1, 2, 44100, 16, &stereo), wav(3, 1, 48000, 32, &floats)] {
        dir.write(path, file);
        let samples = built(&dir);
        let rises = samples.windows(2).filter(|pair| pair[0] < 128 && pair[1] >= 128).count();
        assert!(
            samples.len() == 11025 && rises.abs_diff(440) <= 1,
            "{} samples rise {rises} times",
            samples.len()
        );
        dir.ok("build work -n").says("11025");
    }

    let samples = noise(2, 2000, 9);
    let mut from_a_pipe = wav(1, 1, 11025, 8, &samples);
    from_a_pipe.splice(36..36, *b"note\x03\0\0\0odd\0");
    let data_len = from_a_pipe.len() - samples.len() - 4;
    [4, data_len].into_iter().for_each(|at| from_a_pipe[at..at + 4].fill(0xFF));
    dir.write(path, from_a_pipe);
    assert!(built(&dir) == samples);
}

/// Dungeon Keeper's bank: the files, a row for each, and a head that the last four bytes lead to.
fn sound_bank(files: &[Vec<u8>]) -> Vec<u8> {
    let long = |number: usize| (number as u32).to_le_bytes();
    let mut bank = files.concat();
    let rows_at = bank.len();
    for (nth, file) in files.iter().enumerate() {
        bank.extend(
            [&[b'A'; 18][..], &long(files[..nth].concat().len()), &[0; 4], &long(file.len()), &[0; 2]]
                .concat(),
        );
    }
    let head_at = bank.len();
    bank.extend([0; 18 + 2 * 16]);
    bank.extend([rows_at, 0, head_at - rows_at, rows_at].map(long).as_flattened());
    bank.extend([0; 6 * 16]);
    bank.extend(long(head_at));
    bank
}

#[test]
fn a_bank_opens_into_its_sounds_and_one_can_grow() {
    let mut files = [1, 2, 3].map(|seed| wav(1, 1, 22050, 8, &noise(seed, 500, 256)));
    let dir = Sandbox::with(&[("GAME/SOUND.DAT", &sound_bank(&files))]);
    dir.ok("extract GAME -o work --convert");
    dir.assert_has("work/assets/SOUND.DAT.parts/2-0001.wav", &files[1]);
    files[1] = wav(1, 1, 22050, 8, &noise(4, 900, 256));
    dir.write("work/assets/SOUND.DAT.parts/2-0001.wav", &files[1]);
    dir.ok("build work -o out");
    dir.assert_has("out/SOUND.DAT", &sound_bank(&files));
}
