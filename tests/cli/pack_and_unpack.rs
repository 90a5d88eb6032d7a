use crate::common::payloads::{noise, structured};
use crate::sandbox::{Sandbox, shipped, words};
use rnc::{Header, Level, Method, PackOptions};

fn stream() -> Vec<u8> {
    shipped(&words(), PackOptions::new())
}

#[test]
fn default_names_and_no_overwriting() {
    let dir = Sandbox::with(&[("a.dat", &words()), ("B.RNC", &stream()), ("C.DAT", &stream())]);
    dir.ok("pack a.dat").says("a.dat.rnc");
    dir.assert_has("a.dat.rnc", &rnc::pack(&words(), &PackOptions::new()).unwrap());
    dir.refuses("pack a.dat").says("add -f");
    dir.refuses("unpack a.dat.rnc").says("add -f");
    dir.ok("unpack -f a.dat.rnc B.RNC C.DAT");
    ["a.dat", "B", "C.DAT.unpacked"].iter().for_each(|name| dir.assert_has(name, &words()));
}

#[test]
fn wildcards_are_expanded_only_where_the_shell_does_not() {
    let names = ["in/A.DAT", "in/b.dat", "in/game[1].bin", "in/game1.bin"];
    let dir = Sandbox::new();
    names.iter().for_each(|name| dir.write(name, stream()));
    if cfg!(not(windows)) {
        dir.refuses("unpack in/*.dat").says("cannot open it");
        return;
    }
    dir.ok(r"unpack in\*.dat -o out").says("2 of 2");
    dir.ok("unpack in/game[1].b?n -o one");
    ["out/A.DAT", "out/b.dat", "one/game[1].bin"].iter().for_each(|name| dir.assert_has(name, &words()));
    assert_eq!(crate::sandbox::tree(&dir.path("one")).len(), 1);
    assert_eq!(dir.ok("info --json i?").json().len(), names.len());
    dir.refuses("unpack in/*.rnc -o none").says("no file matches");
}

#[test]
fn pipes() {
    let dir = Sandbox::new();
    let packed =
        dir.command("pack - -l fast").write_stdin(words()).assert().success().get_output().stdout.clone();
    dir.command("unpack -q -").write_stdin(packed).assert().success().stdout(words()).stderr("");
}

#[test]
fn a_folder_goes_by_content_and_one_bad_file_does_not_stop_it() {
    let text = b"RNC is only a word here";
    let dir =
        Sandbox::with(&[("in/a.rnc", text), ("in/sub/B.DAT", &stream()), ("in/0.dat", &stream()[..99])]);
    dir.refuses("unpack in").says("add -r");
    dir.exits(1, "unpack -r in -o out").says("cut short").says("passed over 1 file");
    assert_eq!(crate::sandbox::tree(&dir.path("out")).len(), 2);
    dir.assert_has("out/sub/B.DAT", &words());
}

#[test]
fn in_place_there_and_back() {
    let dir = Sandbox::with(&[("game/A.DAT", &stream()), ("plain", &words())]);
    dir.ok("unpack -r game --in-place");
    dir.assert_has("game/A.DAT", &words());
    for _twice in 0..2 {
        dir.ok("pack -r game --in-place -l propack");
        dir.assert_has("game/A.DAT", &stream());
    }
    dir.refuses("pack game/A.DAT --in-place").says("packed already");
    dir.refuses("unpack plain --in-place").says("not an RNC stream");
    dir.write("two", [stream(), stream()].concat());
    dir.refuses("unpack two --in-place").says("more streams follow");
}

#[test]
fn two_inputs_cannot_share_an_output() {
    let dir = Sandbox::with(&[("a/x", &words()), ("b/x", b"other")]);
    dir.exits(1, "pack a/x b/x -o out").says("also that of");
    assert!(rnc::unpack(&dir.read("out/x.rnc")).unwrap() == words());
}

#[test]
fn limits_reach_the_stream() {
    let dir = Sandbox::with(&[("a", &structured(1, 9000, 9))]);
    dir.ok("pack a --window 0x100 --chunk-size 1000 --max-match 20 --align 512");
    let info = &dir.ok("info --json a.rnc").json()[0];
    let number = |field: &str| info[field].as_u64().unwrap();
    assert!(
        number("farthest_distance") <= 256
            && number("largest_chunk") <= 1000
            && number("longest_match") == 20
    );
    assert_eq!(dir.read("a.rnc").len() % 512, 0);
}

#[test]
fn max_size_raises_the_level_or_says_how_much_is_missing() {
    let dir = Sandbox::with(&[("a", &words())]);
    let least = rnc::pack(&words(), &PackOptions::new().level(Level::Max)).unwrap().len();
    dir.refuses(&format!("pack a --max-size {}", least - 5)).says("does not fit, by 5 bytes");
    dir.ok(&format!("pack a -l fast --max-size {least}")).says("raised the level");
    assert_eq!(dir.read("a.rnc").len(), least);
}

#[test]
fn what_a_game_cannot_load_is_a_warning_or_with_a_target_an_error() {
    let dir = Sandbox::with(&[("noise", &noise(1, 500, 256)), ("empty", b""), ("words", &words())]);
    dir.refuses("pack noise --target bullfrog").says("does not shrink");
    dir.refuses("pack words -m 2 --target keeperfx").says("method 1");
    dir.ok("pack noise empty").says("will not load on bullfrog, keeperfx");
    dir.ok("pack words --chunk-size 10").says("600 chunks");
    dir.ok("unpack -f empty.rnc");
    dir.assert_has("empty", b"");
}

#[test]
fn like_takes_the_originals_settings() {
    let original =
        shipped(&words(), PackOptions::new().method(Method::Two).key(0x4321).lock(true).window(256));
    let dir = Sandbox::with(&[("original", &original), ("a", &words())]);
    dir.ok("pack a --like original -k 0x4321 -l propack -o same");
    dir.assert_has("same", &original);
    dir.ok("pack a --like original -k 0x4321 -o smaller");
    let header = Header::parse(&dir.read("smaller")).unwrap();
    assert!(header.method == Method::Two && header.keyed && header.locked);
    assert!(dir.ok("info --json smaller").json()[0]["farthest_distance"].as_u64().unwrap() <= 256);
}

#[test]
fn salvage_writes_what_it_can_and_still_fails() {
    let dir = Sandbox::with(&[("cut", &stream()[..700])]);
    dir.refuses("unpack cut -o out").says("--salvage");
    dir.exits(1, "unpack cut --salvage -o out").says("of 6000 bytes");
    assert!(dir.read("out")[..2000] == words()[..2000]);
}

#[test]
fn wrong_usage_exits_2() {
    let dir = Sandbox::with(&[("a", b"a")]);
    for arguments in
        ["pack", "pack a -l best", "pack a --window 40000", "pack a -k 65536", "pack a a -o -", "man x"]
    {
        dir.exits(2, arguments);
    }
}

#[test]
fn each_commands_help_starts_with_its_line_in_the_overview() {
    let dir = Sandbox::new();
    let overview = dir.ok("--help").stdout;
    for command in ["unpack", "pack", "info", "verify", "compare", "scan", "extract", "build", "replace"] {
        let help = dir.ok(&format!("{command} --help")).stdout;
        assert!(overview.contains(&format!("  {command:<12} {}\n", help.lines().next().unwrap())), "{help}");
    }
}

#[test]
fn completions_and_manual_pages() {
    let dir = Sandbox::new();
    dir.ok("completions powershell").says("--max-size");
    dir.ok("man").says(".TH rnc 1");
    dir.ok("man build").says(r"\-\-keep\-length");
}
