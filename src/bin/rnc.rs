use std::process::ExitCode;

fn main() -> ExitCode {
    rnc::cli::main(std::env::args_os().collect()).into()
}
