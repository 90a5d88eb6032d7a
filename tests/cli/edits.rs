//! Every edit goes one way in, and no build takes one that would break its game.

use crate::sandbox::{Sandbox, edited, rom};

#[test]
fn a_flag_overrides_the_level_of_rnc_toml() {
    let dir = Sandbox::with(&[("game.md", &rom()), ("work/rnc.toml", b"level = 'max'")]);
    dir.ok("extract game.md -o work");
    dir.write("work/files/00001000.bin", edited());
    dir.ok("build work -n").says("(max)");
    dir.ok("build work -n --level normal").says("(normal)");
}
