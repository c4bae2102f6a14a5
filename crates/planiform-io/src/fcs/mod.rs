//! The Flow Cytometry Standard, 2.0 to 3.1: one row for each event, on linear scales and corrected for spillover.

mod channel;
mod keywords;
mod spillover;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use ndarray::Array2;
use planiform_core::memory::zeroed;
use planiform_core::{Element, Numbers, Origin};
use rayon::prelude::*;

use self::channel::Channel;
use self::keywords::Keywords;
use self::spillover::Unmixing;
use crate::array::element::Class;
use crate::array::{self, count_gaps};
use crate::error::{Problem, quoted};
use crate::matrix::Matrix;
use crate::options::{ReadOptions, Request};

pub(crate) const FORMAT: &str = "FCS";
const MASS_COFACTOR: f64 = 5.0;
const FLUORESCENCE_COFACTOR: f64 = 150.0;
/// An arcsinh or a logicle leaves no value this large.
const LEAST_RAW_PEAK: f32 = 20.0;
const VALUES_PER_TASK: usize = 1 << 18;

pub(crate) fn read(path: &Path, request: Request) -> Result<Matrix, Problem> {
    let keywords = Keywords::read(&mut File::open(path)?)?;
    if let Some(mode) = keywords.get("$MODE").filter(|mode| !mode.eq_ignore_ascii_case("L")) {
        return Err(Problem::Unusable(format!(
            "it holds histograms (mode {}); export the events in list mode",
            quoted(mode)
        )));
    }
    let channels =
        (1..=keywords.number("$PAR")?).map(|number| Channel::of(&keywords, number)).collect::<Result<Vec<_>, _>>()?;
    let (mut events, width) = (read_events(path, &keywords, &channels, request)?, channels.len());

    let instrument = keywords.get("$CYT").unwrap_or_default().to_lowercase();
    let is_mass = ["cytof", "helios"].iter().any(|name| instrument.contains(name))
        || 2 * channels.iter().filter(|channel| channel.is_isotope()).count() >= width;
    let unlikely: Vec<_> =
        channels.iter().enumerate().filter_map(|(index, channel)| Some((index, channel.unlikely(is_mass)?))).collect();
    let names: Vec<String> = channels.iter().map(|channel| channel.name.clone()).collect();
    let (is_raw, mut notes) = (is_raw(&events, &channels, is_mass), Vec::new());
    if !is_raw {
        notes.push(
            "its values are small, so they are taken as transformed already, and as corrected for spillover".into(),
        );
    } else if request.compensate
        && let Some(unmixing) = Unmixing::of(&keywords, &names)?
    {
        unmixing.apply(&mut events, width);
        let count = unmixing.channels.len();
        notes.push(format!(
            "{count} channels were corrected by the file's spillover matrix (--spillover off keeps them)"
        ));
    }
    if keywords.number("$NEXTDATA").is_ok_and(|offset: u64| offset > 0) {
        notes.push("it holds several data sets, and only the first was read".into());
    }

    let options = ReadOptions { gaps_in_arrays: true, ..ReadOptions::default() };
    let missing = if f32::largest_magnitude(&events).is_finite() {
        0
    } else {
        count_gaps(&events, 0, width, Request::new(&options))?
    };
    let events = Array2::from_shape_vec((events.len() / width, width), events).expect("the rows are whole");
    let cofactor = if is_mass { MASS_COFACTOR } else { FLUORESCENCE_COFACTOR };
    let mut matrix = Matrix::with_gaps(
        FORMAT,
        Numbers::F32(events),
        if is_raw { Origin::RawEvents { cofactor } } else { Origin::Table },
        missing,
    );
    matrix.aliases = channels.into_iter().map(|channel| channel.marker).collect();
    (matrix.names, matrix.unlikely, matrix.notes) = (Some(names), unlikely, notes);
    Ok(matrix)
}

fn read_events(path: &Path, keywords: &Keywords, channels: &[Channel], request: Request) -> Result<Vec<f32>, Problem> {
    let big_endian = match keywords.text("$BYTEORD")?.replace(' ', "").as_str() {
        "1" | "1,2" | "1,2,3,4" | "1,2,3,4,5,6,7,8" => false,
        "2,1" | "4,3,2,1" | "8,7,6,5,4,3,2,1" => true,
        other => {
            return Err(Problem::Unusable(format!(
                "its byte order {} cannot be read; export it as FCS 3.1",
                quoted(other)
            )));
        }
    };
    let (width, stride) = (channels.len(), channels.iter().map(|channel| channel.bytes).sum::<usize>());
    let (data, length) = (&keywords.data, path.metadata()?.len());
    // Some programs end the segment a byte early.
    let held = data.end.saturating_add(1).min(length).saturating_sub(data.start);
    let claimed = if keywords.get("$TOT").is_some() {
        keywords.number("$TOT")?
    } else {
        (data.end - data.start) / stride.max(1) as u64
    };
    if claimed.saturating_mul(stride as u64) > held {
        return Err(Problem::Damaged(format!(
            "it claims {claimed} events of {stride} bytes, but holds {held} bytes of them"
        )));
    }
    let count = (claimed as usize).min(request.most_rows);
    if count == 0 || width == 0 {
        return Err(Problem::no_rows());
    }
    request.admit_shape(count, width, size_of::<f32>())?;

    let (mut events, rows_per_task) = (zeroed(count * width), VALUES_PER_TASK.div_ceil(width));
    events.par_chunks_mut(rows_per_task * width).enumerate().try_for_each(|(task, values)| {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(data.start + (task * rows_per_task * stride) as u64))?;
        if channels.iter().all(Channel::is_plain_float) {
            let stored = array::element::Element { class: Class::Float, size: 4, big_endian };
            return array::read_values(&mut file, stored, values).map(drop);
        }
        let mut bytes = vec![0; values.len() / width * stride];
        file.read_exact(&mut bytes)?;
        let mut rest = &bytes[..];
        for (value, channel) in values.iter_mut().zip(channels.iter().cycle()) {
            let stored;
            (stored, rest) = rest.split_at(channel.bytes);
            *value = channel.value(stored, big_endian);
        }
        Ok(())
    })?;
    Ok(events)
}

/// Whether a third of the stains reach values that no transform leaves. Scatter is often left as it was.
fn is_raw(events: &[f32], channels: &[Channel], is_mass: bool) -> bool {
    let width = channels.len();
    let raise = |mut peaks: Vec<f32>, events: &[f32]| {
        for event in events.chunks_exact(width) {
            peaks.iter_mut().zip(event).for_each(|(peak, &value)| *peak = if value > *peak { value } else { *peak });
        }
        peaks
    };
    let parts =
        events.par_chunks(VALUES_PER_TASK.next_multiple_of(width)).map(|events| raise(vec![0.0; width], events));
    let peaks = parts.reduce(|| vec![0.0; width], |peaks, others| raise(peaks, &others));
    let measured = || channels.iter().zip(&peaks).filter(|(channel, _)| channel.unlikely(is_mass).is_none());
    let has_stains = measured().any(|(channel, _)| !channel.is_scatter());
    let stains = || measured().filter(|(channel, _)| !(has_stains && channel.is_scatter()));
    3 * stains().filter(|&(_, &peak)| peak > LEAST_RAW_PEAK).count() >= stains().count()
}
