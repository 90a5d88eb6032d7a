//! The `rnc` command line: flags, files and words.
//!
//! It is a module so that the Python wheel can carry it. It is no part of the API that releases keep.
#![allow(missing_docs)]

mod batch;
mod classic;
mod commands;
mod flags;
mod inputs;
mod plan;
mod report;
mod streams;
mod wildcards;
mod words;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};
use commands::{
    apply, build, compare, convert, diff, extract, grep, info, pack, replace, revert, scan, status, unpack,
    verify,
};
use std::ffi::OsString;
use std::num::NonZeroUsize;

/// Unpack, pack and rebuild Rob Northen Compression (RNC ProPack) data.
#[derive(Parser)]
#[command(name = "rnc", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print only results and errors
    #[arg(short, long, global = true, help_heading = "General")]
    quiet: bool,
    /// Threads to use [default: all cores]
    #[arg(short = 'j', long, global = true, value_name = "N", help_heading = "General")]
    threads: Option<NonZeroUsize>,
}

const AFTER_HELP: &str = "Numbers are decimal or 0x hex. `-` is stdin or stdout.\n\
    The exit status is 0 for success, 1 for any failure and 2 for wrong usage.\n\
    The C ProPack's command line works too: rnc [q] p|u|s|e IN [OUT] [-m=2] [-k=HEX] [-i=HEX] [/f]";

// Makefiles start us once for each file, so only the flags of the command in use are set up.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Unpack files, folders, an RNCA archive or a packed program
    Unpack(unpack::Args),
    /// Pack files or folders
    Pack(pack::Args),
    /// Show what a stream holds and which games it would break, or what a mod changes
    Info(info::Args),
    /// Check that streams are whole, or that a game's decoder can load them
    Verify(verify::Args),
    /// Repack streams in memory and compare them with the originals
    Compare(compare::Args),
    /// List the streams inside a ROM, disk or other image
    Scan(scan::Args),
    /// Write every payload of a game folder, image or archive as an ordinary file
    Extract(extract::Args),
    /// Make the game again from an extract folder
    Build(build::Args),
    /// Replace one stream in an image
    Replace(replace::Args),
    /// Apply mods and patches to a game
    Apply(apply::Args),
    /// List what was edited in an extract folder, and whether it fits
    Status(status::Args),
    /// List the assets that differ between two games
    Diff(diff::Args),
    /// Search inside every asset of a game
    Grep(grep::Args),
    /// Convert an extract folder again, or turn one file into a PNG, WAV or text, or back
    Convert(convert::Args),
    /// Give assets of an extract folder back as they were shipped
    Revert(revert::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, or that of one command
    Man { command: Option<String> },
}

/// Runs the program, whose name is the first of `arguments`, and returns its exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let _ = crate::disk::temporary::LAST_WORDS.set(|| report::error(&anyhow::anyhow!("interrupted")));
    if let Some(status) = classic::run(arguments.get(1..).unwrap_or_default()) {
        return report::flush().map_or(1, |()| status);
    }
    let cli = Cli::parse_from(arguments);
    report::set_quiet(cli.quiet);
    match run(cli).and_then(|()| report::flush()) {
        Ok(()) => report::has_failed().into(),
        Err(error) => {
            report::error(&error);
            if error.is::<crate::disk::Usage>() { 2 } else { 1 }
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.get())
            .build_global()
            .context("cannot start threads")?;
    }
    match cli.command {
        Command::Unpack(args) => unpack::run(&args),
        Command::Pack(args) => pack::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Compare(args) => compare::run(&args),
        Command::Scan(args) => scan::run(&args),
        Command::Extract(args) => extract::run(&args),
        Command::Build(args) => build::run(&args),
        Command::Replace(args) => replace::run(&args),
        Command::Apply(args) => apply::run(&args),
        Command::Status(args) => status::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Grep(args) => grep::run(&args),
        Command::Convert(args) => convert::run(&args),
        Command::Revert(args) => revert::run(&args),
        Command::Completions { shell } => commands::help::completions(Cli::command(), shell),
        Command::Man { command } => commands::help::man(Cli::command(), command.as_deref()),
    }
}
