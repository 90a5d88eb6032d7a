//! Programs that the original ProPack packs under DOSBox. They hold its code, so none is stored.

use crate::common::payloads::{noise, text};
use crate::common::peers::from_environment;
use crate::sandbox::Sandbox;

/// Prints the string that follows it, from `origin`, and exits.
fn dos_code(origin: u16) -> Vec<u8> {
    let [low, high] = (origin + 14).to_le_bytes();
    [
        &[0x0E, 0x1F, 0xBA, low, high, 0xB4, 9, 0xCD, 0x21, 0xB8, 0, 0x4C, 0xCD, 0x21][..],
        b"HELLO$",
        &text(1, 6000),
    ]
    .concat()
}

fn words(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn longs(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

/// Each program's extension, its ProPack flag and its bytes.
fn programs() -> [(&'static str, &'static str, Vec<u8>); 5] {
    let (body, len) = (text(2, 6000), 48 + dos_code(0).len() as u16);
    let header = words(&[
        0x5A4D,
        len % 512,
        len.div_ceil(512),
        2,
        3,
        0x100,
        0xFFFF,
        0x180,
        0x200,
        0,
        0,
        0,
        0x1C,
        0,
        0x100,
        0,
        0x200,
        0x10,
        0,
        0,
        0,
        0,
        0,
        0,
    ]);
    let hunks = [
        longs(&[0x3F3, 0, 4, 0, 3, 1500, 0x4000_01F4, 50, 100, 0x3E9, 1500]),
        body.clone(),
        longs(&[0x3EC, 2, 1, 8, 40, 0, 0x3F2, 0x3EA, 500]),
        text(3, 2000),
        longs(&[0x3F2, 0x3EA, 50]),
        noise(1, 200, 256),
        longs(&[0x3F2, 0x3EB, 100, 0x3F2]),
    ];
    [
        ("COM", "p", dos_code(0x100)),
        ("EXE", "p", [header, dos_code(0)].concat()),
        (
            "TOS",
            "s",
            [&[0x60, 0x1A][..], &longs(&[5000, 1000, 64, 0, 0, 0]), &[0, 0], &body, &longs(&[8]), &[4, 0]]
                .concat(),
        ),
        ("AMI", "a", hunks.concat()),
        ("BIN", "m", body),
    ]
}

/// ProPack does not keep an EXE's header, so only what DOS takes from it counts.
fn as_loaded(program: Vec<u8>) -> Vec<u8> {
    let word = |at: usize| usize::from(u16::from_le_bytes([program[at], program[at + 1]]));
    if !program.starts_with(b"MZ") {
        return program;
    }
    let relocations = (0..word(6))
        .map(|row| word(24) + 4 * row)
        .flat_map(|at| ((word(at) + 16 * word(at + 2)) as u32).to_le_bytes());
    [&program[10..18], &program[20..24], &relocations.collect::<Vec<_>>(), &program[16 * word(8)..]].concat()
}

fn dos(dir: &Sandbox, lines: &[String]) {
    dir.write("RUN.BAT", lines.join("\r\n") + "\r\nexit\r\n");
    dir.write(
        "dosbox.conf",
        "[cpu]\ncycles=max\n[mixer]\nnosound=true\n[autoexec]\nmount c .\nc:\nRUN.BAT\n",
    );
    let mut dosbox = assert_cmd::Command::new("dosbox");
    dosbox.current_dir(dir.path("")).envs([("SDL_VIDEODRIVER", "dummy"), ("SDL_AUDIODRIVER", "dummy")]);
    dosbox.timeout(std::time::Duration::from_secs(120)).assert().success();
}

#[test]
#[ignore = "needs DOSBox and RNC_PROPACK"]
fn packed_programs_are_restored_and_edited() {
    let propack = from_environment("RNC_PROPACK");
    let dir = Sandbox::with(&[("PP.EXE", &std::fs::read(propack).unwrap())]);
    let (mut lines, mut names) = (Vec::new(), Vec::new());
    for (extension, flag, program) in programs() {
        for (number, options) in
            ["", "-m2", "-v", "-m2 -v", "-k0x1234", "-m2 -v -k0x1234"].into_iter().enumerate()
        {
            let name = format!("P{number}.{extension}");
            dir.write(&name, &program);
            lines.extend([
                format!("PP p -f{flag} {options} {name}"),
                format!("copy {name} U{name}"),
                format!("PP u -f{flag} {options} U{name}"),
            ]);
            names.push((name, program.clone(), flag));
        }
    }
    dos(&dir, &lines);

    let (mut lines, mut expected) = (Vec::new(), Vec::new());
    for (name, program, flag) in names {
        assert!(dir.read(&name).len() < program.len(), "ProPack did not pack {name}");
        dir.ok(&format!("unpack {name} -o R{name}"));
        let [original, theirs, ours] =
            [program, dir.read(format!("U{name}")), dir.read(format!("R{name}"))].map(as_loaded);
        assert!(
            ours == original || ours == theirs,
            "{name}: {:?}",
            [&original[..40], &theirs[..40], &ours[..40]]
        );

        dir.ok(&format!("extract {name} -o {name}.work"));
        let payload = format!(
            "{name}.work/{}",
            dir.manifest(&format!("{name}.work"))["files"][0]["streams"][0]["payload"].as_str().unwrap()
        );
        let mut bytes = dir.read(&payload);
        let at = bytes.windows(5).position(|window| window == b"HELLO").unwrap_or(100);
        bytes[at..at + 5].copy_from_slice(b"HOWDY");
        dir.write(&payload, &bytes);
        dir.ok(&format!("build {name}.work -o E{name}"));
        dir.ok(&format!("unpack E{name} -o back -f"));
        assert!(dir.read("back").windows(5).any(|window| window == b"HOWDY"));
        let mut runs = vec![("R", "HELLO"), ("E", "HOWDY")];

        dir.write(&payload, [bytes, text(4, 3000)].concat());
        if name.ends_with("COM") || name.ends_with("BIN") {
            dir.ok(&format!("build {name}.work -o G{name}"));
            runs.push(("G", "HOWDY"));
        } else {
            dir.refuses(&format!("build {name}.work -o G{name}"));
        }
        for (prefix, printed) in runs.into_iter().filter(|_| flag == "p") {
            lines.push(format!("{prefix}{name} > {}.TXT", lines.len()));
            expected.push(printed);
        }
    }
    dos(&dir, &lines);
    for (number, printed) in expected.into_iter().enumerate() {
        assert_eq!(String::from_utf8_lossy(&dir.read(format!("{number}.TXT"))), printed, "{}", lines[number]);
    }
}

/// A program of each kind as ProPack lays it out, with noise for its unpacking code, and what it restores to.
fn made_up() -> [(&'static str, Vec<u8>, Vec<u8>); 6] {
    let (body, code) = (text(2, 6000), noise(1, 200, 256));
    let stream = crate::sandbox::shipped(&body, rnc::PackOptions::new());
    let com = [&[0xBE][..], &words(&[0x100 + 203 + 4]), &code, &stream].concat();
    let opening = [&[0x48, 0xE7, 0xFF, 0xFF, 0x41, 0xFA, 0, 206][..], &code].concat();
    let sizes = longs(&[6000, 0, 64, 0]);
    let st_code = [&opening[..190], &sizes, &[0, 0], &stream].concat();
    let st =
        [&[0x60, 0x1A][..], &longs(&[st_code.len() as u32, 0, 9000, 0, 0, 0]), &[0, 1], &st_code].concat();

    // The original's registers, where the stream is and how long, and one relocation.
    let module = [
        words(&[3, 0, 0x200, 0x180, 224, stream.len().div_ceil(16) as u16]),
        code.clone(),
        vec![1, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0],
        stream.clone(),
    ]
    .concat();
    let len = 32 + module.len() as u16;
    let exe = [
        words(&[0x5A4D, len % 512, len.div_ceil(512), 0, 2, 0, 0, 0x200, 0, 0, 0, 0, 212, 0, 0x100, 0xFFFF]),
        module,
    ]
    .concat();
    let restored_exe = [
        words(&[0x5A4D, 6032 % 512, 12, 1, 2, 0x100, 0xFFFF, 0x180, 0x200, 0, 3, 0, 28, 0, 9, 0]),
        body.clone(),
    ]
    .concat();

    let first = [&[0x48, 0x7A, 0, 0, 0x48, 0xE7][..], b"RNC", &code[..191]].concat();
    let mut packed = [longs(&[6000, 1500]), stream.clone()].concat();
    packed.resize(packed.len().next_multiple_of(4), 0);
    let hunks = [
        longs(&[0x3F3, 0, 2, 0, 1, 50, 1600, 0x3E9, 50]),
        first,
        longs(&[0x3F2, 0x3E9, packed.len() as u32 / 4]),
        packed,
        longs(&[0x3F2]),
    ];
    [
        ("DOS COM", com, body.clone()),
        ("68000", [opening, stream].concat(), body.clone()),
        ("Atari ST", st, [&[0x60, 0x1A][..], &sizes, &[0; 10], &body].concat()),
        ("DOS EXE", [b"ZM", &exe[2..]].concat(), restored_exe.clone()),
        ("DOS EXE", exe, restored_exe),
        (
            "Amiga",
            hunks.concat(),
            [longs(&[0x3F3, 0, 1, 0, 0, 1500, 0x3E9, 1500]), body, longs(&[0x3F2])].concat(),
        ),
    ]
}

#[test]
fn made_up_programs_are_restored_and_keep_to_what_their_code_can_take() {
    for (kind, program, restored) in made_up() {
        let dir = Sandbox::with(&[("program", &program)]);
        dir.ok("unpack program -o restored").says(kind);
        dir.assert_has("restored", &restored);
        dir.ok("extract program -o work");
        let payload =
            format!("work/{}", dir.manifest("work")["files"][0]["streams"][0]["payload"].as_str().unwrap());
        dir.write(&payload, [b"HOWDY", &text(2, 6000)[5..]].concat());
        dir.ok("build work -o edited");
        dir.ok("unpack edited -o back");
        assert!(
            dir.read("back").len() == restored.len() && dir.read("back").windows(5).any(|it| it == b"HOWDY"),
            "{kind}"
        );

        dir.write(&payload, text(2, 6004));
        if matches!(kind, "DOS COM" | "68000") {
            dir.ok("build work -f -o edited");
            dir.write(&payload, noise(1, 6000, 256));
            dir.refuses("build work -f -o edited").says("must shrink");
        } else {
            assert_eq!(dir.read("edited").len(), program.len());
            dir.refuses("build work -f -o edited").says("exactly 6000 bytes");
        }
    }
}
