//! The page's columns of text, each with its colours.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json::{Value, json};

use super::blocks::Blocks;
use crate::colouring::Colouring;
use crate::dots::{FULL_SIDE, Style};
use crate::{Figure, legend, palette};

/// A column is left out if it would take more than this share of the room that is left.
const LARGEST_SHARE: f64 = 0.8;

/// The ids, the labels and the carried columns, as far as they fit. `labels` are the colours of the labels.
pub(super) fn add(figure: &Figure, mut labels: Option<Colouring>, shown: &[u32], blocks: &mut Blocks) -> Vec<Value> {
    let roles = [("label", figure.labels.as_slice()), ("id", figure.ids.as_slice()), ("carried", &figure.carried)];
    let mut columns = Vec::new();
    for (role, column) in roles.into_iter().flat_map(|(role, columns)| columns.iter().map(move |column| (role, column)))
    {
        let values: Vec<&str> = shown.iter().map(|&point| &column.values[point as usize]).collect();
        let text = deflate(&serde_json::to_vec(&values).expect("strings can be written"));
        let colouring = (role != "id").then(|| labels.take().unwrap_or_else(|| Colouring::of(column.values)));
        let inks = colouring.as_ref().map(|colouring| {
            deflate(&shown.iter().map(|&point| colouring.ink_of_point[point as usize]).collect::<Vec<_>>())
        });
        let fits = |bytes: usize| bytes as f64 <= LARGEST_SHARE * blocks.room as f64;
        let colours = inks.as_ref().map_or(0, Vec::len);
        let (has_text, has_colours) = (fits(text.len() + colours), colours > 0 && fits(colours));
        if !has_text {
            blocks.cut(format!(
                "{} of the column {:?}",
                if has_colours { "only the colours" } else { "nothing" },
                column.title
            ));
        }
        columns.push(json!({
            "name": column.title,
            "role": role,
            "text": has_text.then(|| blocks.add(text)),
            "inks": inks.filter(|_| has_colours).map(|inks| blocks.add(inks)),
            "key": colouring.as_ref().map(key),
        }));
    }
    // As in the tables that are written, the ids come first.
    columns.sort_by_key(|column| column["role"] != "id");
    columns
}

/// What each ink looks like and stands for.
pub(super) fn key(colouring: &Colouring) -> Value {
    let usual = Style::of(colouring.ink_of_point.len().max(1), FULL_SIDE);
    let first_named = colouring.inks.len() - colouring.entries.len();
    let entries = colouring.entries.iter().zip(first_named..);
    json!({
        "colours": Vec::from_iter(colouring.inks.iter().map(|ink| palette::hex(ink.colour))),
        "layers": Vec::from_iter(colouring.inks.iter().map(|ink| ink.layer as u8)),
        "entries": Vec::from_iter(entries.map(|(entry, ink)| json!({ "ink": ink, "name": entry.name, "count": entry.count }))),
        "ticks": colouring.range.map(legend::ticks),
        "rareGrowth": usual.for_rare(colouring, FULL_SIDE).radius / usual.radius,
    })
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(3));
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory can be written")
}
