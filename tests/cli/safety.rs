//! Mishaps that only Unix lets a test arrange.
#![cfg(unix)]

use crate::common::payloads::{noise, structured};
use crate::sandbox::{RNC, Sandbox, rom, shipped, tree, words};
use rnc::{Level, PackOptions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Output, Stdio};

fn stream() -> Vec<u8> {
    shipped(&words(), PackOptions::new())
}

/// Runs `rnc` after a shell command that limits it.
fn limited(dir: &Sandbox, limit: &str, arguments: &str) -> (Option<i32>, String) {
    let script = format!("{limit}; exec \"$0\" {arguments}");
    let Output { status, stderr, .. } =
        Command::new("sh").args(["-c", &script, RNC]).current_dir(dir.path("")).output().unwrap();
    (status.code(), String::from_utf8(stderr).unwrap())
}

#[test]
#[cfg(target_os = "linux")]
fn a_small_file_that_claims_a_huge_payload_reserves_nothing() {
    let mut liar = stream();
    liar[4..8].copy_from_slice(&(250u32 << 20).to_be_bytes());
    let honest = rnc::pack(&vec![0; 150 << 20], &PackOptions::new().level(Level::Fast)).unwrap();
    let dir = Sandbox::with(&[("liar", &liar), ("honest", &honest)]);
    for command in ["unpack", "unpack --salvage", "info", "verify -t 68000", "compare"] {
        let (code, message) = limited(&dir, "ulimit -v 100000", &format!("{command} liar"));
        assert!(code == Some(1) && message.contains("too little output"), "{command}: {message}");
    }
    let (code, message) = limited(&dir, "ulimit -v 100000", "unpack honest");
    assert!(code == Some(1) && message.contains("not enough memory"), "{message}");
}

#[test]
fn a_full_disk_or_a_kill_in_mid_write_leaves_the_earlier_output() {
    let dir = Sandbox::with(&[("a", &stream()), ("out", b"earlier"), ("rom", &rom())]);
    dir.ok("extract rom -o work");
    let before = tree(&dir.path(""));
    for arguments in
        ["unpack a -f -o out", "unpack a --in-place", "build work -f -o out", "extract rom -f -o work"]
    {
        let (code, message) = limited(&dir, "trap '' XFSZ; ulimit -f 2", arguments);
        assert!(code == Some(1) && message.contains("cannot write"), "{arguments}: {message}");
        assert!(tree(&dir.path("")) == before, "{arguments}");
    }
    // Without the trap, the signal kills it in the middle of the write.
    assert_eq!(limited(&dir, "ulimit -c 0; ulimit -f 2", "unpack a -f -o out").0, None);
    dir.assert_has("out", b"earlier");
}

#[test]
fn a_build_clears_away_what_a_killed_one_left() {
    let dir = Sandbox::with(&[("rom", &rom()), ("game/rom", &rom())]);
    let strays =
        || tree(&dir.path("")).keys().filter(|path| path.to_string_lossy().starts_with(".rnc-")).count();
    for game in ["rom", "game"] {
        dir.ok(&format!("extract {game} -o {game}.work"));
        let build = format!("build {game}.work -o {game}.out");
        assert_eq!(limited(&dir, "ulimit -c 0; ulimit -f 2", &build).0, None);
        assert!(strays() > 0);
        dir.ok(&build);
        assert_eq!(strays(), 0);
    }
}

#[test]
fn ctrl_c_leaves_nothing_behind() {
    let slow = rnc::pack(&noise(1, 2_000_000, 4), &PackOptions::new().level(Level::Fast)).unwrap();
    let dir = Sandbox::with(&[("game/A", &slow)]);
    dir.ok("extract game -o work");
    let before = tree(&dir.path(""));
    let mut build = Command::new(RNC);
    build
        .args("build work --repack -l max -o out".split(' '))
        .current_dir(dir.path(""))
        .stderr(Stdio::null());
    let mut child = build.spawn().unwrap();
    while dir.path("").read_dir().unwrap().count() == 2 && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(tree(&dir.path("")) == before);
}

#[test]
fn a_closed_pipe_is_a_quiet_failure() {
    let dir = Sandbox::with(&[("a", &shipped(&structured(1, 500_000, 13), PackOptions::new()))]);
    for arguments in ["unpack a -o -", "info a", "scan a", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(RNC);
        let output = command
            .arg("-q")
            .args(arguments.split(' '))
            .current_dir(dir.path(""))
            .stdout(writer)
            .output()
            .unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(1), &b""[..]), "{arguments}");
    }
}

/// What a command says that must fail, and change nothing, while `folder` is read-only.
fn refusal_with_locked(dir: &Sandbox, folder: &str, arguments: &str) -> String {
    let set_mode =
        |mode| std::fs::set_permissions(dir.path(folder), PermissionsExt::from_mode(mode)).unwrap();
    let before = crate::sandbox::tree(&dir.path(""));
    set_mode(0o555);
    let mut command = Command::new(RNC);
    if tempfile::tempfile_in(dir.path(folder)).is_ok() {
        // Root writes anywhere until it gives up that right.
        command = Command::new("setpriv");
        command.args(["--bounding-set=-dac_override", "--inh-caps=-dac_override", RNC]);
    }
    let output = command.args(arguments.split(' ')).current_dir(dir.path("")).output().unwrap();
    set_mode(0o755);
    assert!(output.status.code() == Some(1) && crate::sandbox::tree(&dir.path("")) == before, "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn an_output_that_cannot_be_made_changes_nothing() {
    let dir = Sandbox::with(&[("locked/a", &stream())]);
    dir.refuses("unpack locked/a -o locked/a/below");
    assert!(refusal_with_locked(&dir, "locked", "unpack locked/a --in-place").contains("left as it was"));
}

#[test]
fn links_lead_neither_onto_the_input_nor_out_of_the_output_folder() {
    let dir = Sandbox::with(&[("in/sub/a", &stream()), ("out/keep", b""), ("elsewhere/keep", b"")]);
    symlink("in/sub/a", dir.path("link")).unwrap();
    symlink("../elsewhere", dir.path("out/sub")).unwrap();
    dir.refuses("unpack in/sub/a -f -o in/../in/sub/a").says("--in-place");
    dir.refuses("unpack in/sub/a -f -o link").says("--in-place");
    dir.refuses("unpack -r in -f -o out").says("is a link");
    dir.ok("extract in -o work");
    dir.refuses("build work -f -o out").says("is a link");
}

#[test]
#[cfg(target_os = "linux")]
fn odd_names_stay_text_and_come_back() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

    let names =
        [&b"caf\xe9"[..], b"caf\xe8", b"\x1b[2Jtwo\nlines\"", b"a.dat", b"A.DAT", b"back\\slash", b"-f"];
    let dir = Sandbox::new();
    for name in names {
        dir.write(Path::new("game").join(OsStr::from_bytes(name)), stream());
    }
    std::fs::set_permissions(dir.path("game/a.dat"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(dir.ok("info --json game").json().len(), names.len());
    let verified = dir.ok("verify game").stdout;
    assert!(verified.lines().count() == names.len() && !verified.contains('\x1b'));
    dir.ok("unpack -r game -o plain");
    assert!(tree(&dir.path("plain")).keys().eq(tree(&dir.path("game")).keys()));
    dir.ok("extract game -o work");
    dir.ok("build work -o out");
    assert!(tree(&dir.path("out")) == tree(&dir.path("game")));
    assert_ne!(dir.path("out/a.dat").metadata().unwrap().permissions().mode() & 0o100, 0);
}

#[test]
fn an_output_that_is_a_link_stays_one() {
    let dir = Sandbox::with(&[("a", &stream()), ("target", b"old"), ("game/A", &stream())]);
    symlink("target", dir.path("link")).unwrap();
    dir.ok("unpack a -f -o link");
    assert!(dir.path("link").is_symlink() && dir.read("target") == words());
    symlink("nowhere", dir.path("game/dangling")).unwrap();
    dir.ok("extract game -o work").says("dangling: passed over");
}

#[test]
fn a_folder_changes_whole_or_not_at_all() {
    let dir = Sandbox::with(&[
        ("game/A/1", &stream()),
        ("game/B/2", &stream()),
        ("out/A/1", b"old"),
        ("out/B/2", b"old"),
    ]);
    dir.ok("extract game -o work");
    assert!(refusal_with_locked(&dir, "out/B", "build work -f -o out").contains("cannot write"));
}

#[test]
fn a_hangup_does_not_end_a_job_under_nohup() {
    let dir = Sandbox::with(&[("game/A", &shipped(&structured(1, 400_000, 13), PackOptions::new()))]);
    dir.ok("extract game -o work");
    let mut nohup = Command::new("nohup");
    nohup.arg(RNC).args("build work --repack -l max -o out".split(' ')).current_dir(dir.path(""));
    let mut child = nohup.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while dir.path("").read_dir().unwrap().count() == 2 && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    Command::new("sh").args(["-c", &format!("kill -HUP {}", child.id())]).status().unwrap();
    assert!(child.wait().unwrap().success());
}
