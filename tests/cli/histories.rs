//! Random histories of edits, rules, conversions, reverts and mods, beside a plain model of what each asset holds.

mod inside;

use crate::common::payloads::{Random, text};
use crate::painting::Painting;
use crate::sandbox::{Sandbox, shipped};
use rnc::{Method, PackOptions};
use std::collections::BTreeMap;

/// The payload of each file.
type Model = BTreeMap<String, Vec<u8>>;

/// Files of one name are twins.
const TEXTS: [&str; 4] = ["EN/MENU.TXT", "FR/MENU.TXT", "EN/HELP.TXT", "FR/HELP.TXT"];
const PICTURES: [&str; 2] = ["EN/LOGO.RAW", "FR/LOGO.RAW"];

const STEPS: usize = 14;

fn original() -> Model {
    let texts = TEXTS.iter().zip([1, 1, 2, 2]).map(|(path, seed)| (path.to_string(), text(seed, 900)));
    texts.chain(PICTURES.map(|path| (path.into(), crate::assets::screen()[..2048].to_vec()))).collect()
}

fn pick<T: Copy>(random: &mut Random, all: &[T]) -> T {
    all[random.below(all.len())]
}

struct History {
    dir: Sandbox,
    random: Random,
    model: Model,
    /// Each mod's name, and the edits that it was made of.
    mods: Vec<(String, Model)>,
    builds: usize,
    refusals: usize,
}

impl History {
    fn new(seed: u64) -> Self {
        let dir = Sandbox::new();
        for (path, payload) in original() {
            dir.write(format!("GAME/{path}"), shipped(&payload, PackOptions::new()));
        }
        dir.write(
            "work/rnc.toml",
            "[[asset]]\npath = '*.raw'\nkind = 'picture'\nlayout = 'rows'\nwidth = 64\n",
        );
        dir.ok("extract GAME -o work --convert -f");
        Self { dir, random: Random(seed), model: original(), mods: Vec::new(), builds: 0, refusals: 0 }
    }

    fn edit_text(&mut self) {
        let path = pick(&mut self.random, &TEXTS);
        let words = text(self.random.0, 500 + self.random.below(900));
        self.dir.write(format!("work/assets/{path}.txt"), &words);
        self.model.insert(path.into(), words);
    }

    /// In rows of 8-bit pixels, a pixel's number is its byte's at any width.
    fn edit_picture(&mut self) {
        let path = pick(&mut self.random, &PICTURES);
        let png = format!("work/assets/{path}.png");
        let mut painting = Painting::read(&self.dir.read(&png));
        let at = self.random.below(painting.pixels.len());
        painting.pixels[at] = self.random.below(256) as u8;
        self.model.get_mut(path).unwrap()[at] = painting.pixels[at];
        self.dir.write(png, painting.indexed(png::BitDepth::Eight));
    }

    fn change_rule(&mut self) {
        let path = pick(&mut self.random, &PICTURES);
        let key = pick(&mut self.random, &["width = 32", "width = 128", "palette = ['#ff0000', '#ff0000']"]);
        self.dir.append("work/rnc.toml", format!("[[asset]]\npath = '{path}'\n{key}\n"));
    }

    fn revert(&mut self) {
        let path = pick(&mut self.random, &[&TEXTS[..], &PICTURES].concat());
        self.dir.ok(&format!("revert work {path}"));
        self.model.insert(path.into(), original().remove(path).unwrap());
    }

    fn make_mod(&mut self) {
        let mut edits = self.model.clone();
        edits.retain(|path, payload| original()[path] != *payload);
        if !edits.is_empty() {
            let name = format!("{}.zip", self.mods.len());
            self.dir.ok(&format!("build work --mod {name}"));
            self.mods.push((name, edits));
        }
    }

    /// Applies one or two mods to a dump whose files lie elsewhere. In some, the twins have swapped and lost their names.
    fn apply(&mut self) {
        if self.mods.is_empty() {
            return;
        }
        let mut chosen = vec![self.random.below(self.mods.len()), self.random.below(self.mods.len())];
        chosen.dedup();
        let is_shuffled = self.random.below(4) == 0;
        let place = |path: &str| match is_shuffled {
            true => format!("disk/{}", path.replace("EN/", "2-").replace("FR/", "1-")),
            false => format!("Disk 2/{}", path.to_lowercase()),
        };
        let dump = format!("dump-{}", self.builds);
        for (path, payload) in original() {
            self.dir.write(
                format!("{dump}/{}", place(&path)),
                shipped(&payload, PackOptions::new().method(Method::Two)),
            );
        }
        let mut expected = original();
        let mut clashes = false;
        for (path, payload) in chosen.iter().flat_map(|&nth| &self.mods[nth].1) {
            let (shipped, joined) = (&original()[path], expected.get_mut(path).unwrap());
            if PICTURES.contains(&path.as_str()) {
                for at in (0..payload.len()).filter(|&at| payload[at] != shipped[at]) {
                    clashes |= ![shipped[at], payload[at]].contains(&joined[at]);
                    joined[at] = payload[at];
                }
            } else {
                // Each edit of a text rewrites all of it.
                clashes |= joined != payload && joined != shipped;
                joined.clone_from(payload);
            }
        }
        let names: Vec<_> = chosen.iter().map(|&nth| self.mods[nth].0.as_str()).collect();
        let outcome =
            self.dir.command(&format!("apply {} {dump} -o {dump}.out", names.join(" "))).output().unwrap();
        self.builds += 1;
        if outcome.status.success() {
            assert!(!clashes, "one mod overrode another");
            self.assert_holds(&format!("{dump}.out"), &expected, place);
        } else {
            assert!(outcome.status.code() == Some(1) && (clashes || is_shuffled), "{outcome:?}");
            self.refusals += 1;
        }
    }

    fn build(&mut self) {
        self.builds += 1;
        self.dir.ok("build work -f -o out");
        self.assert_holds("out", &self.model, str::to_owned);
    }

    fn assert_holds(&self, folder: &str, model: &Model, place: impl Fn(&str) -> String) {
        for (path, payload) in model {
            let stream = self.dir.read(format!("{folder}/{}", place(path)));
            assert!(rnc::unpack(&stream).unwrap() == *payload, "{folder} has another {path}");
        }
    }

    fn step(&mut self) {
        match self.random.below(9) {
            0 => self.edit_text(),
            1 | 2 => self.edit_picture(),
            3 => self.change_rule(),
            4 => drop(self.dir.ok("convert work")),
            5 => self.revert(),
            6 => self.make_mod(),
            7 => self.apply(),
            _ => self.build(),
        }
    }
}

#[test]
fn every_result_agrees_with_the_model_or_is_refused() {
    let seeds = std::env::var("RNC_SEEDS").map_or(25, |seeds| seeds.parse().unwrap());
    let mut builds = 0;
    let mut refusals = 0;
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut history = History::new(seed);
        (0..STEPS).for_each(|_| history.step());
        history.make_mod();
        history.apply();
        history.build();
        builds += history.builds;
        refusals += history.refusals;
    }
    println!("{refusals} of {builds} were refused");
    assert!(refusals * 5 <= builds);
}
