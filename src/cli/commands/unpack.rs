//! `rnc unpack`.

use crate::cli::batch::{self, Log};
use crate::cli::flags::{OffsetFlag, StreamFlags};
use crate::cli::plan::{Job, OutputFlags, Plan};
use crate::cli::report::{self, count, usage};
use crate::cli::streams;
use crate::cli::words::explain;
use crate::disk::staging::Staging;
use crate::game::{self, Error, Opened, Reader};
use crate::{Archive, Format, Header};
use anyhow::{Context, Result, anyhow, bail};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(after_help = "Without -o, NAME.rnc becomes NAME, and any other NAME becomes NAME.unpacked.\n\
    A key is recovered if none is given. An RNCA archive becomes a folder, and a packed program the\n\
    program that it was.")]
pub struct Args {
    /// Files, folders (with -r), or - for stdin
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    at: OffsetFlag,
    /// Write what can be recovered of a damaged stream, and still fail
    #[arg(long, conflicts_with = "in_place")]
    salvage: bool,
    #[command(flatten)]
    stream: StreamFlags,
}

fn output_name(name: &OsStr, elsewhere: bool) -> OsString {
    let path = Path::new(name);
    match (path.file_stem(), path.extension()) {
        (Some(stem), Some(extension))
            if extension.eq_ignore_ascii_case("rnc") && stem != "." && stem != ".." =>
        {
            stem.into()
        }
        _ if elsewhere => name.into(),
        _ => [name, ".unpacked".as_ref()].into_iter().collect(),
    }
}

pub fn run(args: &Args) -> Result<()> {
    if args.output.in_place && args.at.offset.is_some() {
        return usage("--in-place with --offset would lose the rest of the file: use -o");
    }
    let inputs = streams::list(&args.inputs, args.output.recursive, &args.stream, args.at.offset)?;
    let plan = Plan::new(&args.inputs, inputs.clone(), &args.output, output_name)?;
    let unpacker =
        Unpacker { args, reader: streams::reader(&inputs, &args.stream, args.at.offset), plan: &plan };
    if args.output.in_place && inputs.len() > 1 && args.stream.key.is_none() {
        unpacker.reader.gather_keys();
    }
    let sizes = batch::run(&plan.jobs, |job, log| unpacker.file(job, log))?;
    if plan.jobs.len() != 1 {
        let (files, bytes) = (count(plan.jobs.len(), "file"), sizes.iter().sum::<usize>());
        report::note(format!("unpacked {} of {files}, {bytes} bytes in all", sizes.len()));
    }
    Ok(())
}

struct Unpacker<'a> {
    args: &'a Args,
    reader: Reader<'a>,
    plan: &'a Plan,
}

impl Unpacker<'_> {
    /// Returns the bytes written.
    fn file(&self, job: &Job, log: &mut Log) -> Result<usize> {
        let bytes = streams::read(&job.input, &self.args.stream, self.args.at.offset)?;
        if let Some(archive) = streams::archive(&bytes)? {
            return self.archive(&archive, &bytes, job, log);
        }
        self.plan.check(job)?;
        let (payload, damage) =
            match game::restore_program(&bytes, &self.args.stream.options()).map_err(explain)? {
                Some((kind, program)) => {
                    log.note(kind);
                    (program, None)
                }
                None => self.payload(&bytes, self.args.at.offset.is_none(), log)?,
            };
        self.plan.write(job, &payload)?;
        if let Some(damage) = damage {
            return Err(damage);
        }
        if self.plan.jobs.len() == 1 {
            log.note(format!("unpacked {} {}", count(payload.len(), "byte"), self.plan.destination(job)));
        }
        Ok(payload.len())
    }

    /// The payload, or what `--salvage` got of it and the error to end with. With `is_file`, the stream should be all of `bytes`.
    fn payload(
        &self,
        bytes: &[u8],
        is_file: bool,
        log: &mut Log,
    ) -> Result<(Vec<u8>, Option<anyhow::Error>)> {
        use crate::Error::{HeaderCutShort, NotRnc, OutOfMemory, PackedCrc, PayloadCrc, PayloadTooLarge};
        let opened = match self.reader.open(bytes) {
            Ok(opened) => opened,
            Err(
                error @ Error::Stream(
                    NotRnc | HeaderCutShort { .. } | OutOfMemory { .. } | PayloadTooLarge { .. },
                ),
            ) => return Err(explain(error)),
            Err(Error::Stream(damage)) if self.args.salvage => return self.salvage(bytes, &damage, log),
            Err(Error::Stream(damage @ (PackedCrc { .. } | PayloadCrc { .. }))) => {
                bail!(
                    "{damage} (--salvage writes what can be recovered; if the game loads it, use --ignore-crc)"
                )
            }
            Err(Error::Stream(damage)) => bail!("{damage} (--salvage writes what can be recovered)"),
            Err(error) => return Err(explain(error)),
        };
        opened.notes().map_err(explain)?.iter().for_each(|note| log.tell(note));
        if !opened.header.has_checksum() {
            let kind = if opened.header.format == Format::Old { "the old format" } else { "this format" };
            log.note(format!("{kind} has no checksum, so damage could go unnoticed"));
        }
        if is_file {
            self.check_trailing(&bytes[opened.header.stream_len()..], &opened, log)?;
        }
        Ok((opened.payload, None))
    }

    fn check_trailing(&self, trailing: &[u8], opened: &Opened, log: &mut Log) -> Result<()> {
        /// Fewer bytes than a header has are an end-of-file mark or alignment.
        const FEW: usize = 12;

        let Some(&last) = trailing.last() else { return Ok(()) };
        let padding = trailing
            .iter()
            .rev()
            .take_while(|&&byte| byte == last && matches!(byte, 0 | 0x1A | 0xFF))
            .count();
        let (bytes, more) = (count(trailing.len(), "byte"), streams::has_another(trailing, &opened.options));
        match (more, self.args.output.in_place) {
            (true, true) if !self.args.output.force => {
                bail!(
                    "more streams follow the first, and --in-place would lose them: use `rnc extract`, or add -f"
                )
            }
            (false, true) if trailing.len() - padding > FEW && !self.args.output.force => {
                bail!("{bytes} follow the stream, and --in-place would lose them: use -o, or add -f")
            }
            (_, true) => log.warn(format!("dropped {bytes} after the stream")),
            (true, false) => log.warn("only its first stream is unpacked: `rnc extract` takes them all"),
            (false, false) => {}
        }
        Ok(())
    }

    fn salvage(
        &self,
        bytes: &[u8],
        damage: &crate::Error,
        log: &mut Log,
    ) -> Result<(Vec<u8>, Option<anyhow::Error>)> {
        let options = self.args.stream.options();
        let salvaged = match crate::salvage(bytes, &options) {
            Err(crate::Error::KeyNeeded) => {
                let key = self
                    .reader
                    .shared_key()
                    .with_context(|| format!("{damage}; to salvage it, give its --key"))?;
                log.note(format!("using key {key:#06x}, which the other files share"));
                crate::salvage(bytes, &options.key(key))
            }
            salvaged => salvaged,
        };
        let salvaged = salvaged.map_err(explain)?;
        let Header { payload_len, format, .. } = salvaged.header;
        let extent = match (salvaged.bytes.len(), salvaged.intact) {
            (0, _) => bail!("{damage}; 0 of {payload_len} bytes could be salvaged"),
            (_, true) => format!("all {payload_len} bytes, and their CRC is right"),
            (got, _) if got == payload_len => {
                format!("{got} of {payload_len} bytes, of which some may be wrong")
            }
            (got, _) => {
                let end = if format == Format::Old { "last" } else { "first" };
                format!("the {end} {got} of {payload_len} bytes, of which some may be wrong")
            }
        };
        Ok((salvaged.bytes, Some(anyhow!("{damage}; salvaged {extent}"))))
    }

    fn archive(&self, archive: &Archive, bytes: &[u8], job: &Job, log: &mut Log) -> Result<usize> {
        if self.args.output.in_place {
            bail!("an archive becomes a folder, so it cannot be unpacked in place: use -o");
        }
        self.plan.check_claim(job)?;
        // The only input's members go straight into the folder that -o names.
        let named = self.args.output.output.as_ref().filter(|_| self.args.inputs == [job.input.path.clone()]);
        let folder = named.unwrap_or(&job.output);
        let stream_at = |offset| bytes.get(offset..).unwrap_or_default();
        streams::check_total(bytes, archive.members().iter().map(|member| member.offset))?;

        let staging = Staging::new(folder, &self.plan.guard)?;
        let (mut written, mut size) = (0, 0);
        for (member, (path, is_changed)) in archive.members().iter().zip(game::member_names(archive)) {
            let payload = log.part(format!("{job}:{}", member.path), |log| {
                let (payload, damage) = self.payload(stream_at(member.offset), false, log)?;
                damage.into_iter().for_each(|damage| log.error(damage));
                if is_changed {
                    log.warn(format!("its name is unsafe or taken, so it is written as {path}"));
                }
                Ok(payload)
            });
            if let Some(payload) = payload {
                staging.file(Path::new(&path), &payload, false)?;
                (written, size) = (written + 1, size + payload.len());
            }
        }
        staging.commit()?;
        log.note(format!(
            "unpacked {written} of {} into {}",
            count(archive.members().len(), "member"),
            folder.display()
        ));
        Ok(size)
    }
}
