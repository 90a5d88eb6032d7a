//! `rnc pack`.

use crate::cli::batch::{self, Log, watched};
use crate::cli::flags::{FormatFlag, Parsed, StreamFlags, TargetFlag, number};
use crate::cli::inputs;
use crate::cli::plan::{Job, OutputFlags, Plan};
use crate::cli::report::{self, count, percent, usage};
use crate::cli::words::explain;
use crate::disk::input::Input;
use crate::game::{Fit, Like, Opened, Reader};
use crate::{Dialect, Format, Level, Method, PackOptions, UnpackOptions, Watcher};
use anyhow::{Context, Result, bail};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// No ROM needs more, and a slip of the keyboard should not fill a disk.
const WIDEST_ALIGNMENT: usize = 1 << 24;

#[derive(clap::Args)]
#[command(
    after_help = "Without -o, NAME becomes NAME.rnc. In a folder, files that are packed already are passed over."
)]
#[command(mut_arg("ignore_crc", |arg| arg.help("Read the ORIGINAL of --like though its CRC is wrong")))]
pub struct Args {
    /// Files, folders (with -r), or - for stdin
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputFlags,
    /// In an output folder, do not add .rnc to the names
    #[arg(long, requires = "output")]
    keep_names: bool,
    /// How hard to search; propack writes exactly what ProPack writes [default: normal]
    #[arg(short, long, value_parser = Level::parser())]
    level: Option<Level>,
    /// Make it as quick to load on a 68000 as ProPack's size, or --max-size, allows
    #[arg(long)]
    favor_speed: bool,
    /// 1, 2, or 0 for stored [default: 1]
    #[arg(short, long, value_name = "N", value_parser = method)]
    method: Option<Method>,
    /// Take method, key, lock, header style and a narrow window from this stream
    #[arg(long, value_name = "ORIGINAL")]
    like: Option<PathBuf>,
    #[command(flatten)]
    target: TargetFlag,
    /// Raise the level until the output fits, and fail if it cannot
    #[arg(long, value_name = "BYTES", value_parser = number::<usize>)]
    max_size: Option<usize>,
    /// Add zeros after the stream, up to a multiple of this
    #[arg(long, value_name = "N", value_parser = number::<usize>, default_value_t = 1)]
    align: usize,
    #[command(flatten)]
    stream: StreamFlags,
    /// Set the flag that makes ProPack refuse to unpack it
    #[arg(long)]
    lock: bool,
    /// The farthest distance [default: 32768, or 4096 in method 2]
    #[arg(long, value_name = "N", value_parser = number::<usize>)]
    window: Option<usize>,
    /// The most payload in a chunk [default: 32752, or 12288 at level propack]
    #[arg(long, value_name = "N", value_parser = number::<usize>)]
    chunk_size: Option<usize>,
    /// The longest match [default: 4096, or 255 in method 2]
    #[arg(long, value_name = "N", value_parser = number::<usize>)]
    max_match: Option<usize>,
    /// The ProPack version to follow; implies --level propack
    #[arg(long, value_parser = Dialect::parser())]
    dialect: Option<Dialect>,
    /// Write this in header byte 16, right or wrong, to match an original
    #[arg(long, value_name = "N", value_parser = number::<u8>)]
    leeway: Option<u8>,
    /// Write this in header byte 17, right or wrong, to match an original
    #[arg(long, value_name = "N", value_parser = number::<u8>)]
    chunk_count: Option<u8>,
}

fn method(text: &str) -> Result<Method, String> {
    number::<u8>(text).ok().and_then(|byte| byte.try_into().ok()).ok_or("give 1, 2, or 0 for stored".into())
}

/// What `--like` names.
struct Original {
    opened: Opened,
    like: Like,
}

impl Original {
    fn read(path: &Path, args: &Args, level: Level) -> Result<Self> {
        let bytes = Input::named(path).read_image()?;
        // --format and --signature describe the output here.
        let opened = Reader::new(&args.stream.options_of_any_format())
            .guessing_format()
            .open(&bytes)
            .map_err(explain)?;
        opened.require_key().map_err(explain)?;
        let (like, mut log) = (opened.like(&bytes, level).map_err(explain)?, Log::new(path.display()));
        opened.notes().iter().flatten().for_each(|note| log.tell(note));
        if let Some(difference) = like.difference() {
            log.warn(format!("no ProPack settings reproduce it: {}", difference.description));
        }
        log.print()?;
        Ok(Self { opened, like })
    }
}

/// `options` with `setter` applied, if its flag was given.
fn with<T>(options: PackOptions, flag: Option<T>, setter: fn(PackOptions, T) -> PackOptions) -> PackOptions {
    match flag {
        Some(value) => setter(options, value),
        None => options,
    }
}

impl Args {
    /// The options for `payload`: those of the original, if there is one, and the flags over them.
    fn options(
        &self,
        level: Level,
        original: Option<&Original>,
        payload: Option<&[u8]>,
    ) -> Result<PackOptions> {
        let header = original.map(|original| original.opened.header);
        let format = self.stream.format().or(header.map(|header| header.format)).unwrap_or_default();
        let method = match (self.stream.format, self.method) {
            (Some(FormatFlag::Stored), None | Some(Method::Stored)) => Method::Stored,
            (Some(FormatFlag::Stored), _) => return usage("--format stored is method 0"),
            (_, Some(method)) => method,
            _ if matches!(format, Format::NoSignature | Format::NoHeader | Format::Bare) => Method::Two,
            _ => header.map(|header| header.method).unwrap_or_default(),
        };
        let like = original.map(|Original { opened, like }| {
            like.options(method, format == opened.header.format && payload == Some(&opened.payload))
        });
        let options =
            like.unwrap_or_default().level(level).method(method).format(format).favor_speed(self.favor_speed);
        let options = with(options, self.stream.key, PackOptions::key);
        let options = with(options, self.lock.then_some(true), PackOptions::lock);
        let options = with(options, self.dialect, PackOptions::dialect);
        let options = with(options, self.window, PackOptions::window);
        let options = with(options, self.chunk_size, PackOptions::chunk_size);
        let options = with(options, self.max_match, PackOptions::max_match);
        let options = with(options, self.leeway, PackOptions::leeway);
        // The limit is applied when the payload is read.
        Ok(with(options, self.chunk_count, PackOptions::chunk_count).max_payload(usize::MAX))
    }

    /// Other packers take the output as their second argument.
    fn warn_of_second_argument(&self) {
        if let [_, second] = &self.inputs[..]
            && self.output.output.is_none()
            && second.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rnc"))
        {
            report::warn(format!("{0} is taken as an input: to write it, use -o {0}", second.display()));
        }
    }
}

fn is_packed(bytes: &[u8]) -> bool {
    crate::inspect(bytes, &UnpackOptions::new().max_payload(usize::MAX)).is_ok()
        || crate::Archive::parse(bytes).is_ok()
}

pub fn run(args: &Args) -> Result<()> {
    let level = match (args.level, args.dialect) {
        (None | Some(Level::ProPack), Some(_)) => Level::ProPack,
        (_, Some(_)) => return usage("--dialect works only with --level propack"),
        (level, None) => level.unwrap_or_default(),
    };
    if args.favor_speed && level == Level::ProPack {
        return usage("--level propack writes ProPack's own bytes, so it cannot favor speed");
    }
    if !(1..=WIDEST_ALIGNMENT).contains(&args.align) {
        return usage(format!("--align must be from 1 to {WIDEST_ALIGNMENT}"));
    }
    let read = |path: &PathBuf| {
        Original::read(path, args, level).with_context(|| format!("--like {}", path.display()))
    };
    let original = args.like.as_ref().map(read).transpose()?;
    // Wrong options are wrong for every file, so an empty payload finds them once.
    crate::pack(&[], &args.options(level, original.as_ref(), None)?).or_else(usage)?;

    args.warn_of_second_argument();
    let is_plain = |input: &Input| {
        let bytes = input
            .read_part(0, |head| if head.starts_with(b"RNC") { crate::disk::input::IMAGE_LIMIT } else { 0 });
        !bytes.is_ok_and(|bytes| is_packed(&bytes))
    };
    let inputs = inputs::list(&args.inputs, args.output.recursive, is_plain, "packed already")?;
    let rename = |name: &OsStr, elsewhere| match elsewhere && args.keep_names {
        true => name.into(),
        false => [name, ".rnc".as_ref()].into_iter().collect(),
    };
    let plan = Plan::new(&args.inputs, inputs, &args.output, rename)?;
    let sizes =
        batch::run(&plan.jobs, |job, log| pack_file(args, level, original.as_ref(), &plan, job, log))?;
    if plan.jobs.len() != 1 {
        let (from, to) = sizes.iter().fold((0, 0), |sum, size| (sum.0 + size.0, sum.1 + size.1));
        let files = count(plan.jobs.len(), "file");
        report::note(format!(
            "packed {} of {files}: {from} -> {to} bytes ({})",
            sizes.len(),
            percent(to, from)
        ));
    }
    Ok(())
}

/// Returns the sizes of the input and the output.
fn pack_file(
    args: &Args,
    level: Level,
    original: Option<&Original>,
    plan: &Plan,
    job: &Job,
    log: &mut Log,
) -> Result<(usize, usize)> {
    plan.check(job)?;
    let payload = job.input.read_payload(args.stream.limit.max_payload)?;
    if args.output.in_place && !args.output.force && is_packed(&payload) {
        bail!("it is packed already, and a game unpacks only once: add -f to pack it again");
    }
    let options = args.options(level, original, Some(&payload))?;
    let pack = |watcher: Option<Watcher>| {
        let mut fit = Fit::default();
        (fit.room, fit.target) = (args.max_size.map(|size| size - size % args.align), args.target.target);
        (fit.original, fit.watcher) = (original.map(|original| original.opened.header), watcher);
        fit.pack(&payload, &options).map_err(explain)
    };
    let packed = if plan.jobs.len() == 1 { watched(pack) } else { pack(None) }?;
    packed.notes.iter().for_each(|note| log.tell(note));
    let (mut stream, reached) = (packed.stream, packed.level);
    stream.resize(stream.len().next_multiple_of(args.align), 0);
    plan.write(job, &stream)?;

    let (from, to) = (payload.len(), stream.len());
    if reached != level {
        log.note(format!("raised the level to {} to fit", reached.name()));
    }
    if plan.jobs.len() == 1 {
        log.note(format!("packed {}: {from} -> {to} bytes ({})", plan.destination(job), percent(to, from)));
    }
    Ok((from, to))
}
