//! What a translation must keep of its original: the codes that a game acts on, and the places that it fills in.

use crate::assets::letters::Letters;

/// The placeholders of a string for `printf`, such as `%d` and `%-8s`.
pub(super) fn placeholders(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find('%') {
        let behind = rest[start + 1..]
            .trim_start_matches(|letter: char| letter.is_ascii_digit() || "-+#.*lh".contains(letter));
        let end = rest.len() - behind.len();
        let is_placeholder = behind.starts_with(['d', 'i', 'u', 'x', 'X', 'o', 's', 'c', 'f', 'p']);
        if is_placeholder {
            found.push(&rest[start..=end]);
        }
        rest = if is_placeholder || behind.starts_with('%') { &behind[1..] } else { behind };
    }
    found
}

/// The control codes of a string as a `.po` file shows them, and how many of those stand in front of all its letters.
/// A line break or a tab is the translator's own affair.
fn controls(letters: &Letters, bytes: &[u8]) -> (Vec<String>, usize) {
    let is_control = |&(code, text): &(&[u8], Option<&str>)| match text {
        Some("\n" | "\r" | "\t") => false,
        Some(text) if text.len() > 2 => text.starts_with(['<', '[', '{']),
        Some(text) => text.starts_with(char::is_control),
        // With no code page, an accent has no text either. Games take their codes from the last bytes.
        None => letters.is_table() || !matches!(code, [0x80..=0xEF]),
    };
    let all = letters.codes(bytes).filter(is_control).map(|(code, _)| letters.escaped(code)).collect();
    (all, letters.codes(bytes).take_while(is_control).count())
}

/// Why the game would not act on a translation as on its original. Each comes with the letters that it is in.
pub(super) fn fault([original, translation]: [(&Letters, &[u8]); 2]) -> Option<String> {
    let listed = |all: &[&str]| if all.is_empty() { "none".into() } else { all.join(" ") };
    let [was, is] = [original, translation].map(|(letters, bytes)| letters.escaped(bytes));
    let [wanted, given] = [&was, &is].map(|text| placeholders(text));
    // Without its width, a placeholder takes the same value.
    let kinds = |all: &[&str]| {
        Vec::from_iter(
            all.iter().map(|it| it.replace(|letter: char| !letter.is_alphabetic() && letter != '*', "")),
        )
    };
    if kinds(&wanted) != kinds(&given) {
        return Some(format!(
            "must keep its placeholders in their order: {}. It has {}",
            listed(&wanted),
            listed(&given)
        ));
    }
    let (wanted, in_front) = controls(original.0, original.1);
    let (given, given_in_front) = controls(translation.0, translation.1);
    let mut rest = given.iter();
    if !wanted.iter().all(|code| rest.any(|other| other == code)) {
        return Some(format!("must keep its control codes in their order: {}", wanted.concat()));
    }
    (given_in_front < in_front).then(|| format!("must still start with {}", wanted[..in_front].concat()))
}

#[test]
fn a_translation_keeps_what_the_game_acts_on() {
    let is_kept =
        |original: &[u8], new: &[u8]| fault([original, new].map(|bytes| (Letters::ascii(), bytes))).is_none();
    assert!(is_kept(b"\x01%3d of 100% gold\x02", b"\x01Gold:\n%d\x02 \x82"));
    assert!(!is_kept(b"\x01Gold", b"Gold") && !is_kept(b"\x01Gold", b"Gold\x01"));
    assert!(
        !is_kept(b"%d gold", b"%s Gold")
            && !is_kept(b"%s has %d", b"%d: %s")
            && !is_kept(b"Gold", b"%d Gold")
    );
}
