//! Links the command statically where the system's C library allows it.
//!
//! A Makefile starts `rnc` once for each small file, and loading shared libraries takes longer than such a job.
//! `crt-static` would do this, but cargo also applies that to macros and to the bindings, which cannot have it.

use std::process::Command;
use std::{env, fs};

/// rustc asks for these as shared libraries. A linker script under each name hands it the static ones.
const SHARED: [&str; 7] = ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];
const STATIC: [&str; 4] = ["libc.a", "libm.a", "libgcc_eh.a", "libgcc.a"];

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=src/build.rs");
    let [host, target, folder] = ["HOST", "TARGET", "OUT_DIR"].map(|name| env::var(name).unwrap_or_default());
    // The compiler answers with a whole path only for a file that it has.
    let exists = |name| {
        Command::new("cc")
            .arg(format!("-print-file-name={name}"))
            .output()
            .is_ok_and(|it| it.stdout.starts_with(b"/"))
    };
    if env::var_os("CARGO_FEATURE_CLI").is_some()
        && host == target
        && target.ends_with("linux-gnu")
        && STATIC.into_iter().all(exists)
    {
        for name in SHARED {
            fs::write(format!("{folder}/lib{name}.so"), format!("GROUP(-l:{})", STATIC.join(" -l:")))?;
        }
        for argument in [&format!("-L{folder}"), "-static", "-no-pie"] {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    Ok(())
}
