//! `rnc completions` and `rnc man`.

use crate::cli::report::{self, usage};
use anyhow::Result;
use clap::Command;
use clap_mangen::Man;

pub fn completions(mut cli: Command, shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, "rnc", &mut script);
    report::bytes(&script)
}

pub fn man(cli: Command, command: Option<&str>) -> Result<()> {
    let mut cli = cli.disable_help_subcommand(true);
    cli.build();
    let subject = match command {
        Some(name) => {
            cli.find_subcommand(name).map_or_else(|| usage(format!("there is no command {name:?}")), Ok)?
        }
        None => &cli,
    };
    let mut page = Vec::new();
    Man::new(subject.clone()).render(&mut page)?;
    report::bytes(&page)
}
