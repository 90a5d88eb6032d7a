//! Tells what a player reads from code and data that only look like letters.

use crate::assets::letters::Letters;

const VOWELS: &str = "aeiouy";

/// The letters that most words of these games' languages are made of.
const COMMON: &str = "etaoinsrhldcumpg";

/// A word of fewer letters is often chance.
const SHORTEST_TELLING: usize = 5;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Wording {
    None,
    /// It is so short that only what lies around it can tell.
    Short,
    Plain,
}

/// The last letter of the Latin alphabets.
const LAST_LATIN: char = '\u{24F}';

/// Any byte of code may pass for an accent. So one counts as a vowel only inside a word, and is a mark otherwise.
pub(super) fn without_accents(text: &[char]) -> Vec<char> {
    let plain = |at: usize| {
        let letter = text[at];
        if letter.is_ascii() || letter > LAST_LATIN || !letter.is_alphabetic() {
            return letter;
        }
        let is_near = |other: &&char| {
            other.is_ascii_alphabetic()
                || other.is_alphabetic() && other.is_lowercase() == letter.is_lowercase()
        };
        let in_front = text[..at].iter().rev().take(3).take_while(is_near);
        let behind = text[at + 1..].iter().take(3).take_while(is_near);
        let near: Vec<_> = in_front.chain(behind).filter(|other| other.is_ascii()).collect();
        match near.iter().filter(|other| other.is_lowercase()).count() {
            _ if near.len() < 3 => '¤',
            0 if letter.is_uppercase() || letter == 'ß' => 'E',
            2.. if letter == 'ß' => 's',
            2.. if letter.is_lowercase() => 'e',
            3.. if at == 0 || !text[at - 1].is_alphabetic() => 'E',
            _ => '¤',
        }
    };
    (0..text.len()).map(plain).collect()
}

/// Whether some letters could be a word: they have a vowel, one way of using capitals, and no long run of one kind.
fn is_word(word: &[char]) -> bool {
    if !word.iter().all(char::is_ascii) {
        return word.iter().all(|&letter| letter > LAST_LATIN);
    }
    let lower: Vec<_> = word.iter().map(char::to_ascii_lowercase).collect();
    let is_vowel = |letter: &char| VOWELS.contains(*letter);
    let has_one_case =
        word[1..].iter().all(char::is_ascii_lowercase) || word.iter().all(char::is_ascii_uppercase);
    let longest = |are_vowels: bool| {
        lower.split(|letter| is_vowel(letter) != are_vowels).map(<[_]>::len).max().unwrap_or(0)
    };
    let has_run =
        longest(false) > 5 || longest(true) > 4 || lower.windows(3).any(|three| three == [three[0]; 3]);
    // A table of numbers has every second byte alike.
    let is_table =
        lower.len() > 3 && 2 * lower.windows(3).filter(|three| three[0] == three[2]).count() >= lower.len();
    word.len() >= 2 && longest(true) > 0 && has_one_case && !has_run && !is_table
}

pub(super) fn words(text: &[char]) -> impl Iterator<Item = &[char]> {
    text.split(|letter| !letter.is_alphabetic()).filter(|word| !word.is_empty())
}

pub(super) fn is_usual(letter: char) -> bool {
    letter.is_alphanumeric() || " .,:!?'\"-+*%&/()\n\r\t".contains(letter)
}

pub(super) fn wording(text: &[char]) -> Wording {
    let real: Vec<_> = words(text).filter(|word| is_word(word)).collect();
    let in_words: usize = real.iter().map(|word| word.len()).sum();
    let marks = text.iter().filter(|letter| !is_usual(**letter)).count();
    let rest = marks + text.iter().filter(|letter| letter.is_alphabetic()).count() - in_words;
    let is_common = |letter: &&char| COMMON.contains(letter.to_ascii_lowercase()) || !letter.is_ascii();
    let is_common = 10 * real.iter().copied().flatten().filter(is_common).count() >= 6 * in_words;
    let is_sentence = text.contains(&' ') && real.len() > 1 && in_words > SHORTEST_TELLING + 2 * marks;
    let has_long_word = real.iter().any(|word| word.len() >= SHORTEST_TELLING);
    if in_words == 0 || rest > in_words || marks > 0 && !is_sentence {
        return Wording::None;
    }
    let is_clear = is_common && 3 * rest <= in_words;
    if is_clear && (is_sentence || has_long_word) { Wording::Plain } else { Wording::Short }
}

/// Where the first word starts. Code in front of it may end in letters, so a capital after a small letter starts one.
pub(super) fn first_word(text: &[char]) -> Option<usize> {
    let starts_one = |&at: &usize| {
        let before = at.checked_sub(1).map(|before| text[before]);
        let is_new = |before: char| {
            !before.is_alphabetic()
                || text[at].is_uppercase()
                    && (before.is_lowercase() || text.get(at + 1).is_some_and(|next| next.is_lowercase()))
        };
        text[at].is_alphabetic() && before.is_none_or(is_new)
    };
    (0..text.len()).filter(starts_one).find(|&at| words(&text[at..]).next().is_some_and(is_word))
}

/// Whether a string names a file, a device or a library, or is a programmer's name for something.
pub(super) fn is_name(text: &str) -> bool {
    const DEVICES: [&str; 13] =
        ["df", "dh", "cd", "ram", "sys", "libs", "devs", "con", "prt", "ser", "par", "progdir", "nil"];

    let text = text.trim();
    if text.contains(char::is_whitespace) {
        return false;
    }
    let has_extension = text.rsplit_once('.').is_some_and(|(stem, extension)| {
        let is_initial = stem.len() == 1 && extension.len() > 3;
        extension.len() >= 2
            && extension.chars().all(|it| it.is_ascii_alphanumeric() || "%?*".contains(it))
            && !stem.ends_with('.')
            && !is_initial
    });
    let has_device = text.split_once(':').is_some_and(|(device, path)| {
        let device = device.trim_end_matches(|it: char| it.is_ascii_digit()).to_lowercase();
        DEVICES.contains(&device.as_str())
            || path.starts_with(['\\', '/'])
            || path.contains(char::is_lowercase)
    });
    let is_choice = text.split('/').all(|choice| {
        !choice.is_empty()
            && choice.starts_with(char::is_uppercase)
            && choice.chars().all(char::is_alphabetic)
    });
    has_extension || has_device || text.contains(['_', '\\']) || text.contains('/') && !is_choice
}

/// Whether a string of a table or a list is mostly letters, so that it is worth translating.
pub(super) fn has_letters(letters: &Letters, bytes: &[u8]) -> bool {
    let count = |test: fn(char) -> bool| {
        letters.codes(bytes).filter(|(_, text)| text.is_some_and(|text| text.starts_with(test))).count()
    };
    count(char::is_alphabetic) > count(|letter| letter.is_control() && !letter.is_whitespace())
}

#[test]
fn only_words_count_and_no_name_of_a_file_does() {
    let of = |text: &str| wording(&without_accents(&Vec::from_iter(text.chars())));
    assert!(["PLEASE INSERT DISK 2", "Größe", "%d goals"].map(of) == [Wording::Plain; 3]);
    assert!(["HBHCHD", "fRJ9", "UUUU", "BABABA", "0<@g", "èLØDAð@"].map(of) == [Wording::None; 6]);
    assert!(["dos.library", "DF0:", "data/team", "LEVEL1.MAP", "_main"].into_iter().all(is_name));
    assert!(!["ON/OFF", "SCORE:", "Wait...", "P.SCHMEICHEL", "Load a.map"].into_iter().any(is_name));
}
