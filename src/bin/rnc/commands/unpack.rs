//! `rnc unpack`.

use crate::batch::{self, Log};
use crate::files::names::{Names, member_parts};
use crate::files::plan::{Job, OutputFlags, Plan};
use crate::files::staging::Staging;
use crate::flags::{OffsetFlag, StreamFlags};
use crate::game::survey::Budget;
use crate::report::{self, count, usage};
use crate::streams::reader::{self, Damaged, Reader};
use anyhow::{Context, Result, anyhow, bail};
use rnc::{Archive, Format, Header, UnpackOptions};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(after_help = "Without -o, NAME.rnc becomes NAME, and any other NAME becomes NAME.unpacked.\n\
    A key is recovered if none is given. An RNCA archive becomes a folder.")]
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
    let inputs = reader::list(&args.inputs, args.output.recursive, &args.stream, args.at.offset)?;
    let plan = Plan::new(&args.inputs, inputs.clone(), &args.output, output_name)?;
    let unpacker =
        Unpacker { args, reader: Reader::of_files(&inputs, &args.stream, args.at.offset), plan: &plan };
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
        let bytes = reader::read(&job.input, &self.args.stream, self.args.at.offset)?;
        if let Some(archive) = reader::archive(&bytes)? {
            return self.archive(&archive, &bytes, job, log);
        }
        self.plan.check(job)?;
        let (payload, damage) = self.payload(&bytes, log)?;
        self.plan.write(job, &payload)?;
        if let Some(damage) = damage {
            return Err(damage);
        }
        if self.plan.jobs.len() == 1 {
            log.note(format!("unpacked {} {}", count(payload.len(), "byte"), self.plan.destination(job)));
        }
        Ok(payload.len())
    }

    /// The payload, or what `--salvage` got of it and the error to end with.
    fn payload(&self, bytes: &[u8], log: &mut Log) -> Result<(Vec<u8>, Option<anyhow::Error>)> {
        let opened = match self.reader.open(bytes) {
            Ok(opened) => opened,
            Err(error) if !error.is::<Damaged>() => return Err(error),
            Err(damage) if self.args.salvage => return self.salvage(bytes, &damage, log),
            Err(damage) => bail!("{damage} (--salvage writes what can be recovered)"),
        };
        opened.require_payload(log)?;
        if opened.header.payload_crc.is_none() {
            let kind = if opened.header.format == Format::Old { "the old format" } else { "this format" };
            log.note(format!("{kind} has no checksum, so damage could go unnoticed"));
        }
        if self.args.at.offset.is_none() {
            self.check_trailing(&bytes[opened.header.stream_len()..], log)?;
        }
        Ok((opened.payload, None))
    }

    fn check_trailing(&self, trailing: &[u8], log: &mut Log) -> Result<()> {
        if trailing.is_empty() {
            return Ok(());
        }
        // A limit of 0 stops each stream after its packed CRC, which is proof enough.
        let mut candidates = rnc::scan(trailing, &self.args.stream.options().max_payload(0));
        let more =
            candidates.any(|next| matches!(next.payload, Ok(_) | Err(rnc::Error::PayloadTooLarge { .. })));
        match (more, self.args.output.in_place) {
            (true, true) => {
                bail!("more streams follow the first, and --in-place would lose them: use `rnc extract`")
            }
            (true, false) => log.warn("only its first stream is unpacked: `rnc extract` takes them all"),
            (false, true) => log.warn(format!("dropped {} after the stream", count(trailing.len(), "byte"))),
            (false, false) => {}
        }
        Ok(())
    }

    fn salvage(
        &self,
        bytes: &[u8],
        damage: &anyhow::Error,
        log: &mut Log,
    ) -> Result<(Vec<u8>, Option<anyhow::Error>)> {
        let with = |key: Option<u16>| {
            rnc::salvage(bytes, &key.into_iter().fold(self.args.stream.options(), UnpackOptions::key))
        };
        let salvaged = match with(self.args.stream.key) {
            Err(rnc::Error::KeyNeeded) => {
                let key = self
                    .reader
                    .ring
                    .shared()
                    .with_context(|| format!("{damage}; to salvage it, give its --key"))?;
                log.note(format!("using key {key:#06x}, which the other files share"));
                with(Some(key))
            }
            salvaged => salvaged,
        };
        let salvaged = salvaged.map_err(reader::explain)?;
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
        let budget = Budget::default();
        for header in
            archive.members().iter().filter_map(|member| Header::parse(stream_at(member.offset)).ok())
        {
            budget.spend(header.payload_len).context("use `rnc extract` for this archive")?;
        }

        let staging = Staging::new(folder, &self.plan.guard)?;
        let (mut names, mut written, mut size) = (Names::default(), 0, 0);
        for member in archive.members() {
            let path = names.file("", member_parts(&member.path));
            let payload = log.part(format!("{job}:{}", member.path), |log| {
                let (payload, damage) = self.payload(stream_at(member.offset), log)?;
                damage.into_iter().for_each(|damage| log.error(damage));
                if !member_parts(&member.path).eq(path.split('/')) {
                    log.warn(format!("its name is unsafe or taken, so it is written as {path}"));
                }
                Ok(payload)
            });
            if let Some(payload) = payload {
                staging.file(Path::new(&path), &payload)?;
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
