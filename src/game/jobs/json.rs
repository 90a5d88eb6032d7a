//! The JSON that the command, Python and the page share.

use super::project::Asset;
use super::replies;
use crate::game::model::{Error, Report};
use crate::game::read::found::Found;
use crate::game::stream::reader::{Opened, Reader};
use crate::{Dialect, Format, Hazard, Header, Inspection, Level, Method, Recipe};
use serde_json::{Value, json};

/// The name that results show, which also tells a stored stream.
pub fn kind_name(header: &Header) -> &'static str {
    if header.method == Method::Stored { "stored" } else { header.format.name() }
}

/// The flags that name a format.
pub fn format_flags(format: Format) -> Vec<String> {
    match (format, format.signature_text()) {
        (Format::Standard, _) => Vec::new(),
        (_, Some(signature)) => vec!["--signature".into(), signature],
        (other, None) => vec!["--format".into(), other.name().into()],
    }
}

pub fn reason(found: &Found) -> Option<String> {
    match &found.keys {
        Some(keys) => Some(format!("{}; keys that fit: {keys}", crate::Error::KeyNeeded)),
        None => found.failure.as_ref().map(ToString::to_string),
    }
}

pub fn found(found: &Found) -> Value {
    json!(replies::Found::of(found))
}

pub fn asset(asset: &Asset) -> Value {
    json!(replies::Asset::of(asset))
}

pub fn report(report: &Report) -> Value {
    json!(replies::Report::of(report))
}

pub fn failures(error: &Error) -> Value {
    json!(replies::Failure::each_of(error))
}

/// All that is known of one stream.
pub struct StreamFacts {
    pub opened: Opened,
    pub found: Inspection,
    pub hazards: Vec<Hazard>,
    pub recipe: Recipe,
    pub load_seconds: Option<f64>,
}

impl StreamFacts {
    pub fn of(stream: &[u8], reader: &Reader) -> Result<Self, Error> {
        let opened = reader.open(stream)?;
        Ok(Self {
            found: crate::inspect(stream, &opened.options)?,
            hazards: crate::hazards(stream, &opened.options, None)?,
            recipe: crate::recipe(stream, &opened.options)?,
            load_seconds: crate::load_time(stream, &opened.options)?.map(|time| time.as_secs_f64()),
            opened,
        })
    }

    pub fn key_is_known(&self) -> bool {
        self.opened.recovered.as_ref().is_none_or(|keys| keys.same_payload())
    }

    /// The key, unless those that fit give different payloads.
    fn key(&self) -> Option<u16> {
        if self.key_is_known() { self.opened.key } else { None }
    }

    /// The arguments of `rnc pack` that give the stream again.
    pub fn repack(&self) -> Option<Vec<String>> {
        let header = &self.found.header;
        let recipe = &self.recipe;
        if recipe.difference.is_some() || !self.key_is_known() {
            return None;
        }
        let decimal = |number: Option<usize>| number.map(|number| number.to_string());
        let dialect = Some(recipe.dialect)
            .filter(|&dialect| recipe.level == Level::ProPack && dialect != Dialect::Standard);
        let valued = [
            ("--level", Some(recipe.level.name().into())),
            ("--method", decimal(Some(header.method as usize))),
            ("--dialect", dialect.map(|dialect| dialect.name().into())),
            ("--window", decimal(recipe.window)),
            ("--chunk-size", decimal(recipe.chunk_size)),
            ("--max-match", decimal(recipe.max_match)),
            ("--key", self.opened.key.map(|key| format!("{key:#06x}"))),
            ("--leeway", decimal(recipe.leeway.map(usize::from))),
            ("--chunk-count", decimal(recipe.chunk_count.map(usize::from))),
        ];
        let valued = valued.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten();
        Some(
            valued.chain(format_flags(header.format)).chain(header.locked.then(|| "--lock".into())).collect(),
        )
    }

    /// `object` with the facts added.
    pub fn to_json(&self, mut object: Value) -> Value {
        let found = &self.found;
        let header = &found.header;
        let hazard = |hazard: &Hazard| replies::Hazard {
            rule: hazard.rule,
            problem: hazard.problem.to_string(),
            cure: hazard.cure.to_string(),
            targets: targets(hazard),
        };
        let difference = self.recipe.difference.as_ref();
        let facts = json!(replies::Facts {
            format: kind_name(header),
            signature: header.format.signature_text(),
            method: header.method as u8,
            payload_bytes: header.payload_len,
            stream_bytes: header.stream_len(),
            packed_bytes: header.packed_len,
            ratio: header.stream_len() as f64 / header.payload_len as f64,
            payload_crc: header.payload_crc,
            packed_crc: header.packed_crc,
            leeway: header.leeway,
            strict_leeway: found.strict_leeway,
            chunk_count: header.chunk_count,
            chunks: found.chunks,
            largest_chunk: found.largest_chunk,
            farthest_distance: found.farthest_distance,
            longest_match: found.longest_match,
            load_seconds: self.load_seconds,
            locked: header.locked,
            keyed: header.keyed,
            key: self.key(),
            possible_keys: self.opened.recovered.as_ref().map(|keys| keys.iter().collect::<Vec<_>>()),
            hazards: self.hazards.iter().map(hazard).collect(),
            repack: self.repack(),
            difference: difference.map(|at| replies::Difference {
                position: at.position,
                description: at.description.to_string()
            }),
        });
        for (name, value) in facts.as_object().into_iter().flatten() {
            object[name] = value.clone();
        }
        object
    }
}

pub fn targets(hazard: &Hazard) -> Vec<&'static str> {
    hazard.targets.iter().map(|target| target.name()).collect()
}

/// The object of `info --json` for a stream that stands alone.
pub fn info(stream: &[u8], reader: &Reader) -> Result<Value, Error> {
    let facts = StreamFacts::of(stream, reader)?;
    Ok(facts.to_json(json!({ "trailing_bytes": stream.len() - facts.found.header.stream_len() })))
}

pub fn text(value: &impl serde::Serialize) -> String {
    json!(value).to_string()
}

pub fn read<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(serde_json::from_str(text)?)
}
