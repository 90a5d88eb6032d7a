//! The C ProPack's command line: `rnc [q] p|u|s|e IN [OUT] [OPTIONS]`.
//!
//! Makefiles and scripts rely on its names, its lines on stdout and its exit statuses, so all three are that tool's.

use crate::cli::report;
use crate::disk::input::Input;
use crate::disk::output::{Pending, parent};
use crate::game::Fit;
use crate::{Dialect, Error, Format, Header, Level, Method, PackOptions, UnpackOptions};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const HEADER_LEN: usize = 18;
const NARROWEST_WINDOW: usize = 0x400;

const USAGE: [&str; 4] = [
    "rnc [q] p IN [OUT] [-m=1|2] [-k=HEX_KEY] [-d=HEX_WINDOW] [/f]   pack",
    "rnc [q] u IN [OUT] [-i=HEX_OFFSET] [-k=HEX_KEY]                 unpack",
    "rnc [q] s IN                                                    search",
    "rnc [q] e IN                                                    search, and write into extracted/",
];

/// An exit status, and the line that goes with it.
struct Failure(u8, &'static str);

const BAD_COMMAND_LINE: Failure = Failure(1, "Wrong command line specified!");
const TOO_SHORT: Failure = Failure(2, "Cannot process file. Error code: 2");
const PACKED_ALREADY: Failure = Failure(3, "Cannot process file. Error code: 3");
const BAD_PACKED_CRC: Failure = Failure(4, "Corrupted input data.");
const BAD_PAYLOAD: Failure = Failure(5, "CRC check failed.");
const NO_SIGNATURE: Failure = Failure(6, "Wrong RNC header.");
const BAD_HEADER: Failure = Failure(7, "Wrong RNC header.");
const KEY_NEEDED: Failure = Failure(10, "Decryption key required.");
const NOTHING_FOUND: Failure = Failure(11, "No RNC archives were found.");
const CANNOT_EXTRACT: Failure = Failure(12, "Cannot process file. Error code: c");
const CANNOT_READ: Failure = Failure(255, "Cannot open input file!");
const CANNOT_WRITE: Failure = Failure(255, "Cannot create output file!");

#[derive(Default)]
struct Arguments {
    input: PathBuf,
    output: Option<PathBuf>,
    method: Method,
    key: Option<u16>,
    window: Option<usize>,
    offset: usize,
    is_forced: bool,
}

/// The exit status, if `arguments` are this kind of command line.
pub fn run(arguments: &[OsString]) -> Option<u8> {
    let is_quiet = arguments.first()? == "q";
    let (mode, rest) = arguments[usize::from(is_quiet)..].split_first()?;
    let mode = mode
        .to_str()
        .filter(|mode| matches!(*mode, "p" | "u" | "s" | "e" | "search") || is_spelled_out(mode, rest))?;
    let mode = &mode[..1];
    report::set_quiet(is_quiet);
    // Scripts skip these two lines.
    say(concat!("-= rnc ", env!("CARGO_PKG_VERSION"), ", with the command line of the C ProPack =-"));
    say("-----------------------------");
    let outcome = parse(rest).ok_or(BAD_COMMAND_LINE).and_then(|arguments| {
        let file = Input::named(&arguments.input)
            .read_image()
            .map_err(|error| explain(&arguments.input, error, CANNOT_READ))?;
        let input = file.get(arguments.offset..).unwrap_or_default();
        match mode {
            "p" => write(&arguments, "packed", input.len(), &pack(input, &arguments)?),
            "u" => unpack(input, &arguments)
                .and_then(|(len, payload)| write(&arguments, "unpacked", len, &payload)),
            _ => search(input, &arguments, mode == "e"),
        }
    });
    let Err(Failure(status, line)) = outcome else { return Some(0) };
    print(line);
    USAGE.into_iter().filter(|_| status == BAD_COMMAND_LINE.0).for_each(print);
    Some(status)
}

/// That tool reads only the first letter of its mode. Our own `pack` and `unpack` take several inputs, so the line is
/// that tool's only if it has one of its options, or if its second and last name is no file yet.
fn is_spelled_out(mode: &str, rest: &[OsString]) -> bool {
    let is_own_option =
        |word: &OsString| word.to_str().is_some_and(|it| it.starts_with("-i=") || it.starts_with("-d="));
    let is_name =
        |word: &OsString| word.to_str().is_none_or(|it| !it.starts_with('-') && !it.contains(['*', '?']));
    let names_output = matches!(rest, [input, output] if is_name(input) && is_name(output) && Path::new(input).is_file() && !Path::new(output).exists());
    matches!(mode, "unpack" | "pack") && (names_output || rest.iter().any(is_own_option))
}

fn print(line: impl std::fmt::Display) {
    // A failure of stdout shows at the last flush.
    let _ = report::result(line);
}

fn say(line: impl std::fmt::Display) {
    if !report::is_quiet() {
        print(line);
    }
}

/// Says on stderr what the tool's own line leaves out.
fn explain(path: &Path, error: impl Into<anyhow::Error>, failure: Failure) -> Failure {
    report::error(&error.into().context(path.display().to_string()));
    failure
}

/// The letter of an option such as `-m=2`, `-m2` or `/f`, and the value that is attached to it.
fn option(argument: &OsString) -> Option<(char, &str)> {
    let text = argument.to_str()?;
    let mut characters = text.strip_prefix(['-', '/'])?.chars();
    let (letter, value) = (characters.next()?, characters.as_str().trim_start_matches(['=', ':']));
    // Anything else that starts with a slash is a path.
    let is_option =
        text.starts_with('-') || "fmkdi".contains(letter) && (value.is_empty() || hex(value).is_some());
    is_option.then_some((letter, value))
}

fn hex(text: &str) -> Option<usize> {
    let text = text.strip_suffix(['h', 'H']).unwrap_or(text);
    usize::from_str_radix(text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text), 16).ok()
}

fn parse(words: &[OsString]) -> Option<Arguments> {
    let mut words = words.iter().peekable();
    let mut arguments = Arguments { input: words.next()?.into(), ..Arguments::default() };
    arguments.output = words.next_if(|word| option(word).is_none()).map(PathBuf::from);
    while let Some(word) = words.next() {
        let (letter, attached) = option(word).unwrap_or_default();
        let mut value = || hex(if attached.is_empty() { words.next()?.to_str()? } else { attached });
        match letter {
            'f' => arguments.is_forced = true,
            'm' => arguments.method = *[Method::One, Method::Two].get(value()?.checked_sub(1)?)?,
            'k' => arguments.key = Some(u16::try_from(value()?).ok().filter(|&key| key != 0)?),
            'd' => arguments.window = Some(value()?),
            'i' => arguments.offset = value()?,
            _ => report::warn(format!("{} is ignored", word.display())),
        }
    }
    Some(arguments)
}

fn pack(payload: &[u8], arguments: &Arguments) -> Result<Vec<u8>, Failure> {
    if payload.len() <= HEADER_LEN && !arguments.is_forced {
        return Err(TOO_SHORT);
    } else if payload.starts_with(b"RNC") {
        return Err(PACKED_ALREADY);
    }
    let widest = if arguments.method == Method::One { 0x8000 } else { 0x1000 };
    let options = PackOptions::new()
        .level(Level::ProPack)
        .method(arguments.method)
        .key(arguments.key.unwrap_or(0))
        .window(arguments.window.unwrap_or(widest).clamp(NARROWEST_WINDOW, widest));
    let pack = |dialect| {
        Fit::default()
            .pack(payload, &options.clone().dialect(dialect))
            .map_err(|error| explain(&arguments.input, error, TOO_SHORT))
    };
    let mut packed = pack(Dialect::Mkst)?;
    // Here the C ProPack cuts its stream short, so there are no bytes to match, and the leeway can be right.
    if !arguments.is_forced && packed.stream.len() > payload.len() {
        packed = pack(Dialect::Standard)?;
    }
    // Whoever forces a payload that grows has a decoder that takes it.
    packed
        .notes
        .iter()
        .filter(|_| !arguments.is_forced)
        .for_each(|note| report::warn(format!("{}: {note}", arguments.input.display())));
    Ok(packed.stream)
}

fn reading(arguments: &Arguments) -> UnpackOptions {
    arguments.key.map_or(UnpackOptions::new(), |key| UnpackOptions::new().key(key))
}

fn failure_of(error: &Error) -> Failure {
    match error {
        Error::NotRnc | Error::HeaderCutShort { .. } => NO_SIGNATURE,
        Error::StreamCutShort { .. } | Error::Unconfirmed { .. } | Error::PayloadTooLarge { .. } => {
            BAD_HEADER
        }
        Error::PackedCrc { .. } => BAD_PACKED_CRC,
        Error::KeyNeeded => KEY_NEEDED,
        _ => BAD_PAYLOAD,
    }
}

/// The stream's length, and its payload.
fn unpack(stream: &[u8], arguments: &Arguments) -> Result<(usize, Vec<u8>), Failure> {
    let options = reading(arguments).format(Format::Standard);
    let header = Header::parse_with(stream, &options).map_err(|error| failure_of(&error))?;
    Ok((header.stream_len(), crate::unpack_with(stream, &options).map_err(|error| failure_of(&error))?))
}

fn write(arguments: &Arguments, verb: &str, input_len: usize, bytes: &[u8]) -> Result<(), Failure> {
    let output = arguments.output.clone().unwrap_or_else(|| {
        let mut name = arguments.input.clone().into_os_string();
        name.push(format!(".{:06x}.bin", arguments.offset));
        name.into()
    });
    parent(&output).metadata().map_err(|error| explain(&output, error, CANNOT_WRITE))?;
    Pending::new(&output, bytes)
        .and_then(if output == arguments.input { Pending::commit_durably } else { Pending::commit })
        .map_err(|error| explain(&output, error, CANNOT_WRITE))?;
    say(format_args!("File successfully {verb}!"));
    say(format_args!("Original/new size: {input_len}/{} bytes", bytes.len()));
    Ok(())
}

fn search(image: &[u8], arguments: &Arguments, extracts: bool) -> Result<(), Failure> {
    let mut outcome = Err(NOTHING_FOUND);
    for found in crate::scan(image, &reading(arguments)) {
        let (offset, Some(header)) = (found.offset, found.header) else { continue };
        // That tool knows only methods 1 and 2 behind the standard header.
        let payload = match (header.format, header.method) {
            (_, Method::Stored) => continue,
            (Format::Standard, _) => found.payload.map_err(|error| failure_of(&error)),
            _ => unpack(&image[offset..], arguments).map(|(_, payload)| payload),
        };
        let problem = match payload {
            Ok(payload) => {
                print(format_args!(
                    "RNC archive found: 0x{offset:06x} ({:06}/{:06} bytes)",
                    header.stream_len(),
                    payload.len()
                ));
                let path = PathBuf::from(format!("extracted/data_{offset:06x}.bin"));
                let written = extracts
                    .then(|| Pending::in_place_of(&path, &payload).and_then(Pending::commit))
                    .transpose();
                written.map_err(|error| explain(&path, error, CANNOT_EXTRACT))?;
                outcome = Ok(());
                continue;
            }
            Err(Failure(status, _)) if status == BAD_PACKED_CRC.0 => "Packed CRC is wrong!",
            Err(Failure(status, _)) if status == BAD_PAYLOAD.0 => "Unpacked CRC is wrong!",
            Err(Failure(status, _)) if status == KEY_NEEDED.0 => "Decryption key required!",
            Err(_) => continue,
        };
        print(format_args!("Position 0x{offset:06X}: {problem}"));
    }
    outcome
}
