//! Programs write all rows alike. What stands between the first row's values is only compared in the others.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::value::shown;
use crate::grid::{Part, Plan, Slot};
use crate::number::leading_number;

pub(super) struct Pattern<'a> {
    /// The text before each value, and that value's column.
    leads: Vec<(&'a str, usize)>,
    end: &'a str,
}

impl<'a> Pattern<'a> {
    /// That of a `row` with these `cells`, if it holds each of them.
    pub(super) fn of(row: &'a str, cells: &[&RawValue]) -> Option<Self> {
        let span = |(column, cell): (usize, &&RawValue)| {
            let start = cell.get().as_ptr().addr().checked_sub(row.as_ptr().addr()).filter(|&at| at < row.len())?;
            Some((start, start + cell.get().len(), column))
        };
        let mut spans: Vec<_> = cells.iter().enumerate().map(span).collect::<Option<_>>()?;
        spans.sort_unstable();
        let mut passed = 0;
        let lead = |(start, end, column)| (&row[std::mem::replace(&mut passed, end)..start], column);
        Some(Self { leads: spans.into_iter().map(lead).collect(), end: &row[passed..] })
    }

    /// Adds the row of `length` bytes that `text` starts with. Gives up on any that [`Plan::push`] must look at.
    pub(super) fn push(&self, plan: &Plan, part: &mut Part, text: &str, length: usize) -> Option<()> {
        let ((numbers, columns), mut rest) = (part.begin_row(plan), text);
        for &(lead, column) in &self.leads {
            rest = rest.strip_prefix(lead)?;
            match plan.slots[column] {
                Slot::Number(at) => numbers[at] = take_number(&mut rest)?,
                Slot::List(at) => {
                    for (index, number) in numbers[at..][..plan.roles.length(column)].iter_mut().enumerate() {
                        rest = rest.strip_prefix(if index == 0 { '[' } else { ',' })?.trim_ascii_start();
                        *number = take_number(&mut rest)?;
                    }
                    rest = rest.trim_ascii_start().strip_prefix(']')?;
                }
                Slot::Text(at) => columns[at].push(&shown(take_value(&mut rest)?).ok()?),
                Slot::Nowhere => _ = take_value(&mut rest)?,
            }
        }
        (text.len() - rest.strip_prefix(self.end)?.len() == length).then(|| part.end_row(plan))
    }
}

#[inline(always)]
fn take_number(rest: &mut &str) -> Option<f64> {
    let (value, length) =
        leading_number(rest.as_bytes()).or_else(|| rest.starts_with("null").then_some((f64::NAN, 4)))?;
    *rest = &rest[length..];
    Some(value)
}

fn take_value<'a>(rest: &mut &'a str) -> Option<&'a RawValue> {
    let start = rest.trim_ascii_start();
    let value = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(start)).ok()?;
    *rest = &start[value.get().len()..];
    Some(value)
}
