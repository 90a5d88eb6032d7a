//! One page that shows all the pictures of an extract folder.

use super::export::path_of;
use crate::game::stored::schema::Conversions;

pub(crate) const CONTACT_SHEET: &str = "pictures.html";

/// A bank shows no more sprites.
const SPRITES_SHOWN: usize = 48;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Pictures</title>
<style>
body { display: flex; flex-wrap: wrap; gap: 16px; background: #333; color: #eee; font: 13px sans-serif }
figure { margin: 0; width: 320px; overflow-wrap: anywhere }
img { max-width: 320px; max-height: 320px; margin-right: 2px; image-rendering: pixelated }
</style>
"#;

/// `text` with each letter that could mean something in a page spelled out.
fn spelled(text: &str, spell: impl Fn(char) -> String) -> String {
    let is_plain =
        |letter: char| letter.is_ascii_alphanumeric() || "/._-".contains(letter) || !letter.is_ascii();
    text.chars().map(|letter| if is_plain(letter) { letter.into() } else { spell(letter) }).collect()
}

/// There is none for a game with no pictures.
pub(crate) fn contact_sheet(conversions: &Conversions) -> Option<String> {
    let mut figures = String::new();
    for (asset, conversion) in
        conversions.iter().filter(|(_, it)| it.form.has_pixels() && !it.files.is_empty())
    {
        figures += "<figure>";
        let is_picture = |suffix: &&String| *suffix == ".png" || suffix.starts_with('/');
        for suffix in conversion.files.keys().filter(is_picture).take(SPRITES_SHOWN) {
            let address = spelled(&path_of(asset, suffix), |letter| format!("%{:02X}", u32::from(letter)));
            figures += &format!(r#"<a href="{address}"><img src="{address}" alt="" loading="lazy"></a>"#);
        }
        let name = spelled(asset.trim_start_matches("files/"), |letter| format!("&#{};", u32::from(letter)));
        figures += &format!("<figcaption>{name}</figcaption></figure>\n");
    }
    (!figures.is_empty()).then(|| format!("{HEAD}{figures}</html>\n"))
}
