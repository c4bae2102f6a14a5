//! JSON values, taken apart one level at a time and without a copy of their text.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use rayon::prelude::*;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::Problem;

/// Bytes of JSON Lines that one thread scans at a time.
const PIECE: usize = 1 << 18;

/// Python's json module writes a missing number as NaN, which JSON lacks.
pub(super) fn with_nulls(text: String) -> String {
    if memchr::memmem::find(text.as_bytes(), b"NaN").is_none() {
        return text;
    }
    let (mut mended, mut copied, mut in_string, mut is_escaped) = (String::new(), 0, false, false);
    for (at, byte) in text.bytes().enumerate() {
        if !in_string && at >= copied && text.as_bytes()[at..].starts_with(b"NaN") {
            mended.extend([&text[copied..at], "null"]);
            copied = at + "NaN".len();
        }
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
    }
    mended + &text[copied..]
}

/// The values that follow one another in `text`.
pub(super) fn all_in(text: &str) -> Result<Vec<&RawValue>, Problem> {
    Ok(serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>()?)
}

/// The lines that are not blank, without the space around them.
pub(super) fn lines(text: &str) -> Vec<&str> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    while let Some(end) = rest.as_bytes().get(PIECE..).and_then(|tail| memchr::memchr(b'\n', tail)) {
        let piece;
        (piece, rest) = rest.split_at(PIECE + end);
        pieces.push(piece);
    }
    pieces.push(rest);
    fn in_piece(piece: &str) -> Vec<&str> {
        let (ends, mut start) = (memchr::memchr_iter(b'\n', piece.as_bytes()).chain([piece.len()]), 0);
        let line = |end: usize| piece[std::mem::replace(&mut start, end)..end].trim_ascii();
        ends.map(line).filter(|line| !line.is_empty()).collect()
    }
    pieces.into_par_iter().map(in_piece).collect::<Vec<_>>().concat()
}

pub(super) fn is_array(value: &str) -> bool {
    value.starts_with('[')
}

pub(super) fn is_object(value: &str) -> bool {
    value.starts_with('{')
}

/// The values in an array or an object; any other value stands alone.
pub(super) fn items(value: &str) -> Result<Vec<&RawValue>, Problem> {
    match value {
        _ if is_array(value) => Ok(serde_json::from_str(value)?),
        _ if is_object(value) => Ok(members(value)?.into_iter().map(|(_, value)| value).collect()),
        _ => Ok(vec![serde_json::from_str(value)?]),
    }
}

/// In the file's order. Of several with one name, the last counts.
pub(super) fn members(object: &str) -> Result<Vec<(String, &RawValue)>, Problem> {
    let mut members = Vec::from_iter(serde_json::from_str::<BTreeMap<String, &RawValue>>(object)?);
    members.sort_by_key(|(_, value)| value.get().as_ptr());
    Ok(members)
}

/// Hands `take` every member, at much less cost than a list of them.
pub(super) fn each_member<'a>(object: &'a str, take: impl FnMut(Cow<'a, str>, &'a RawValue)) -> Result<(), Problem> {
    struct Each<F>(F);

    impl<'a, F: FnMut(Cow<'a, str>, &'a RawValue)> Visitor<'a> for Each<F> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
            while let Some((name, value)) = members.next_entry()? {
                self.0(unquoted(name).map_err(serde::de::Error::custom)?, value);
            }
            Ok(())
        }
    }
    let mut parser = serde_json::Deserializer::from_str(object);
    parser.deserialize_map(Each(take))?;
    Ok(parser.end()?)
}

fn unquoted(string: &RawValue) -> serde_json::Result<Cow<'_, str>> {
    let text = string.get();
    if text.bytes().any(|byte| byte == b'\\') {
        serde_json::from_str(text).map(Cow::Owned)
    } else {
        Ok(text[1..text.len() - 1].into())
    }
}

/// A value as a cell of a table would spell it.
pub(super) fn shown(value: &RawValue) -> Result<Cow<'_, str>, Problem> {
    Ok(match value.get() {
        "null" => "".into(),
        string if string.starts_with('"') => unquoted(value)?,
        other => other.into(),
    })
}
