//! `rnc pack`.

use crate::batch::{self, Log};
use crate::files::input::{self, Input};
use crate::files::plan::{Job, OutputFlags, Plan};
use crate::flags::{FormatFlag, Named, PayloadLimit, StreamFlags, TargetFlag, number};
use crate::game::warnings;
use crate::report::{self, count, percent, usage};
use crate::streams::fit::{Packer, with_recipe};
use crate::streams::keys::KeyRing;
use crate::streams::reader::{self, Opened, Reader};
use crate::streams::style::Style;
use anyhow::{Context, Result, bail};
use rnc::{Dialect, Format, Header, Level, Method, Recipe, UnpackOptions};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// No ROM needs more, and a slip of the keyboard should not fill a disk.
const WIDEST_ALIGNMENT: usize = 1 << 24;

#[derive(clap::Args)]
#[command(
    after_help = "Without -o, NAME becomes NAME.rnc. In a folder, files that are packed already are passed over."
)]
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
    style: Style,
    /// Looked for only at level propack.
    recipe: Recipe,
}

impl Original {
    fn read(path: &Path, args: &Args, level: Level) -> Result<Self> {
        let limit = PayloadLimit { max_payload: args.stream.limit.max_payload };
        // --format and --signature describe the output here.
        let flags = StreamFlags { key: args.stream.key, format: None, signature: None, limit };
        let bytes = reader::read(&Input::named(path), &flags, None)?;
        let opened = Reader::new(&flags, KeyRing::new(|_| ())).guessing_format().open(&bytes)?;
        let mut log = Log::new(path.display());
        let style = Style::like(&bytes, &opened)?;
        let recipe =
            if level == Level::ProPack { rnc::recipe(&bytes, &opened.options)? } else { Recipe::default() };
        opened.require_key(&mut log)?;
        if let Some(difference) = &recipe.difference {
            log.warn(format!("no ProPack settings reproduce it: {}", difference.description));
        }
        log.print()?;
        Ok(Self { opened, style, recipe })
    }
}

impl Args {
    fn style(&self, like: Style) -> Result<Style> {
        let format = self.stream.format().unwrap_or(like.format);
        let method = match (self.stream.format, self.method) {
            (Some(FormatFlag::Stored), None | Some(Method::Stored)) => Method::Stored,
            (Some(FormatFlag::Stored), _) => return usage("--format stored is method 0"),
            (_, Some(method)) => method,
            _ if matches!(format, Format::NoSignature | Format::NoHeader) => Method::Two,
            _ => like.method,
        };
        let window = self.window.or(like.window.filter(|_| method == like.method));
        Ok(Style { format, method, key: self.stream.key.or(like.key), lock: self.lock || like.lock, window })
    }

    /// `unchanged`: the payload is the original's, so even its wrong header bytes can be kept.
    fn packer(&self, level: Level, original: Option<&Original>, unchanged: bool) -> Result<Packer> {
        let style = self.style(original.map(|original| original.style).unwrap_or_default())?;
        let fitting = original.filter(|original| original.style.method == style.method);
        let mut recipe = fitting.map(|original| original.recipe.clone()).unwrap_or_default();
        let unchanged =
            unchanged && recipe.difference.is_none() && original.is_some_and(|o| o.style == style);
        if recipe.difference.is_some() {
            (recipe.window, recipe.chunk_size, recipe.max_match) = (None, None, None);
        }
        recipe.dialect = self.dialect.unwrap_or(recipe.dialect);
        recipe.window = self.window.or(recipe.window);
        recipe.chunk_size = self.chunk_size.or(recipe.chunk_size);
        recipe.max_match = self.max_match.or(recipe.max_match);
        recipe.leeway = self.leeway.or(recipe.leeway.filter(|_| unchanged));
        recipe.chunk_count = self.chunk_count.or(recipe.chunk_count.filter(|_| unchanged));
        let options = with_recipe(style.pack_options(), &recipe);
        let room = self.max_size.map(|size| size - size % self.align);
        Ok(Packer { style, options, level, room, target: self.target.target })
    }
}

fn is_packed(bytes: &[u8]) -> bool {
    rnc::inspect(bytes, &UnpackOptions::new().max_payload(usize::MAX)).is_ok()
        || rnc::Archive::parse(bytes).is_ok()
}

pub fn run(args: &Args) -> Result<()> {
    let level = match (args.level, args.dialect) {
        (None | Some(Level::ProPack), Some(_)) => Level::ProPack,
        (_, Some(_)) => return usage("--dialect works only with --level propack"),
        (level, None) => level.unwrap_or_default(),
    };
    if !(1..=WIDEST_ALIGNMENT).contains(&args.align) {
        return usage(format!("--align must be from 1 to {WIDEST_ALIGNMENT}"));
    }
    let read = |path: &PathBuf| {
        Original::read(path, args, level).with_context(|| format!("--like {}", path.display()))
    };
    let original = args.like.as_ref().map(read).transpose()?;
    // Wrong options are wrong for every file, so an empty payload finds them once.
    rnc::pack(&[], &args.packer(level, original.as_ref(), false)?.options.level(level)).or_else(usage)?;

    let is_plain = |input: &Input| {
        let bytes = input.read_part(0, |head| if head.starts_with(b"RNC") { input::IMAGE_LIMIT } else { 0 });
        !bytes.is_ok_and(|bytes| is_packed(&bytes))
    };
    let inputs = input::list(&args.inputs, args.output.recursive, is_plain, "packed already")?;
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
    if is_packed(&payload) {
        if args.output.in_place && !args.output.force {
            bail!("it is packed already, and a game unpacks only once: add -f to pack it again");
        }
        log.warn("it is packed already, and a game unpacks only once");
    }
    let packer =
        args.packer(level, original, original.is_some_and(|original| original.opened.payload == payload))?;
    let (mut stream, reached) = packer.pack(&payload)?;
    packer.check_loadable(&stream, log)?;
    if let Some(original) = original {
        let header = Header::parse_with(&stream, &packer.style.unpack_options())?;
        warnings::compare(&original.opened.header, &header, log);
    }
    stream.resize(stream.len().next_multiple_of(args.align), 0);
    plan.write(job, &stream)?;

    let (from, to) = (payload.len(), stream.len());
    if reached != level {
        log.note(format!("raised the level to {} to fit", reached.flag_name()));
    }
    if plan.jobs.len() == 1 {
        log.note(format!("packed {}: {from} -> {to} bytes ({})", plan.destination(job), percent(to, from)));
    }
    Ok((from, to))
}
