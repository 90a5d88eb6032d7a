//! What breaks a game quietly, though the new stream is valid.

use crate::batch::Log;
use rnc::Header;

pub fn compare(original: &Header, new: &Header, log: &mut Log) {
    if new.payload_len > original.payload_len {
        let (from, to) = (original.payload_len, new.payload_len);
        log.warn(format!("the payload grew from {from} to {to} bytes, and the game's buffer may be fixed"));
    }
    if let (Some(from), Some(to)) = (original.leeway, new.leeway)
        && to > from
    {
        log.warn(format!(
            "the leeway grew from {from} to {to}: unpacking in place uses that much past the buffer"
        ));
    }
    let shrinks = |header: &Header| header.stream_len() <= header.payload_len;
    if shrinks(original) && !shrinks(new) {
        let (stream, payload) = (new.stream_len(), new.payload_len);
        log.warn(format!("it no longer shrinks: the stream has {stream} bytes and its payload {payload}"));
    }
}
