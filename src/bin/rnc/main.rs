//! The `rnc` command line. Files, threads and messages live here; the codec is the library.

mod batch;
mod commands;
mod files;
mod flags;
mod game;
mod report;
mod streams;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};
use commands::{build, compare, extract, info, pack, replace, scan, unpack, verify};
use std::num::NonZeroUsize;
use std::process::ExitCode;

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
    The exit status is 0 for success, 1 for any failure and 2 for wrong usage.";

// Makefiles start us once for each file, so only the flags of the command in use are set up.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Unpack files, folders or an RNCA archive
    Unpack(unpack::Args),
    /// Pack files or folders
    Pack(pack::Args),
    /// Show what a stream holds, how it was made and which games it would break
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
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, or that of one command
    Man { command: Option<String> },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    report::set_quiet(cli.quiet);
    match run(cli).and_then(|()| report::flush()) {
        Ok(()) => report::exit_code(),
        Err(error) => {
            report::error(&error);
            ExitCode::from(if error.is::<report::Usage>() { 2 } else { 1 })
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
        Command::Completions { shell } => commands::help::completions(Cli::command(), shell),
        Command::Man { command } => commands::help::man(Cli::command(), command.as_deref()),
    }
}
