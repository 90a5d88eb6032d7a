//! Our patches, applied by the patchers `ips-util` and `python-bps-continued` from PyPI.

use crate::common::payloads::{noise, text};
use crate::common::peers::installed;
use crate::sandbox::{Sandbox, edited, rom, shipped, words};
use rnc::PackOptions;

/// Makes a patch for each kind of change, and has `program` apply it to `old`.
fn assert_patches_apply(patch: &str, program: &str, arguments: &str) {
    if !installed(program, "--help") {
        return;
    }
    let stream = shipped(&words(), PackOptions::new());
    // The first byte that differs is the low byte of the payload's length, and its offset spells EOF.
    let at_eof = [vec![1; 0x45_4F46 - 7], stream.clone()].concat();
    let cases = [
        (rom(), "00001000.bin", edited()),
        (at_eof, "00454f3f.bin", words()[..5999].to_vec()),
        (stream.clone(), "old", text(1, 900)),
        (stream, "old", noise(1, 70_000, 256)),
    ];
    for (old, payload, new) in cases {
        let dir = Sandbox::with(&[("old", &old)]);
        dir.ok("extract old -o work");
        dir.write(format!("work/files/{payload}"), new);
        dir.ok(&format!("build work -o new --patch {patch}")).says("1 change");
        dir.tool(&format!("{program} {arguments}"));
        dir.assert_has("patched", &dir.read("new"));
    }
}

#[test]
fn ips() {
    assert_patches_apply("mod.ips", "ips_util", "apply mod.ips old -o patched");
}

#[test]
fn bps() {
    assert_patches_apply("MOD.BPS", "bps-apply", "old patched MOD.BPS");
}

#[test]
fn ips_cannot_reach_past_16_mib() {
    let dir = Sandbox::with(&[("image", &[vec![1; 1 << 24], rom()].concat()), ("new", &edited())]);
    dir.refuses("replace image --offset 0x1001000 new -o out --patch mod.ips").says("use .bps");
    dir.ok("replace image --offset 0x1001000 new --patch mod.zip");
}
