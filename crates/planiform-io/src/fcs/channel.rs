//! One channel of an FCS file: how its values are stored, and what it measures.

use super::keywords::Keywords;
use crate::error::{Problem, quoted};

/// What a mass cytometer records of each pulse's shape.
const PULSE_SHAPE: [&str; 6] = ["event_length", "cell_length", "center", "offset", "width", "residual"];

#[derive(Clone, Copy)]
enum Storage {
    /// Bits outside the mask may hold anything.
    Integer {
        mask: u64,
    },
    Float,
    Double,
}

pub(super) struct Channel {
    pub(super) name: String,
    /// Empty if there is none.
    pub(super) marker: String,
    pub(super) bytes: usize,
    storage: Storage,
    /// The decades for each unit, and the value at 0, of a logarithmic amplifier.
    logarithmic: Option<(f64, f64)>,
    gain: f64,
}

impl Channel {
    /// `number` counts from 1.
    pub(super) fn of(keywords: &Keywords, number: usize) -> Result<Self, Problem> {
        let keyword = |letter: char| format!("$P{number}{letter}");
        let (kind, bits) = (keywords.text("$DATATYPE")?.to_uppercase(), keywords.text(&keyword('B'))?);
        let range = keywords.number::<f64>(&keyword('R')).ok().filter(|range| *range >= 1.0);
        let mask =
            range.and_then(|range| (range as u64).checked_next_power_of_two()).map_or(u64::MAX, |power| power - 1);
        let (storage, bits) = match (kind.as_str(), bits.parse::<usize>()) {
            ("I", Ok(bits @ 8..=64)) if bits % 8 == 0 => (Storage::Integer { mask }, bits),
            ("F", Ok(32)) => (Storage::Float, 32),
            ("D", Ok(64)) => (Storage::Double, 64),
            _ => {
                let (kind, bits) = (quoted(&kind), quoted(bits));
                return Err(Problem::Unusable(format!(
                    "its channel {number} has {bits} bits of type {kind}; export the events as floats"
                )));
            }
        };
        let amplifier = || {
            let (decades, start) = keywords.get(&keyword('E'))?.split_once(',')?;
            let (decades, start) = (decades.trim().parse::<f64>().ok()?, start.trim().parse::<f64>().ok()?);
            // Many instruments write 0 for the start, which the standard says to read as 1.
            (decades > 0.0 && kind == "I").then_some((decades / range?, if start > 0.0 { start } else { 1.0 }))
        };
        let name = keywords.get(&keyword('N')).map_or_else(|| format!("P{number}"), Into::into);
        let marker = keywords.get(&keyword('S')).unwrap_or_default().into();
        let gain = keywords.number(&keyword('G')).ok().filter(|gain: &f64| *gain > 0.0).unwrap_or(1.0);
        Ok(Self { name, marker, bytes: bits / 8, storage, logarithmic: amplifier(), gain })
    }

    /// Whether its values are floats of 32 bits that need no scaling.
    pub(super) fn is_plain_float(&self) -> bool {
        matches!(self.storage, Storage::Float) && self.gain == 1.0
    }

    /// The value on a linear scale.
    #[inline]
    pub(super) fn value(&self, bytes: &[u8], big_endian: bool) -> f32 {
        let add = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let bits = if big_endian { bytes.iter().fold(0, add) } else { bytes.iter().rfold(0, add) };
        let stored = match self.storage {
            Storage::Integer { mask } => (bits & mask) as f64,
            Storage::Float => f32::from_bits(bits as u32).into(),
            Storage::Double => f64::from_bits(bits),
        };
        self.logarithmic.map_or(stored / self.gain, |(decades, start)| start * 10f64.powf(decades * stored)) as f32
    }

    /// Why it is no feature by default, if it is none.
    pub(super) fn unlikely(&self, is_mass: bool) -> Option<&'static str> {
        let name = self.name.to_lowercase();
        match name.as_str() {
            "time" | "hdr-t" => Some("the time"),
            "event #" | "event_number" | "sampleid" | "file_number" => Some("a numbering"),
            _ if is_mass && PULSE_SHAPE.contains(&name.as_str()) => Some("the pulse's shape"),
            _ if crate::grid::is_reserved_name(&self.name) => Some("named like an id or a class"),
            _ => None,
        }
    }

    pub(super) fn is_scatter(&self) -> bool {
        let name = self.name.to_uppercase();
        name.starts_with("FS") || name.starts_with("SS")
    }

    /// Named like `Nd142Di`, for an isotope's dual count.
    pub(super) fn is_isotope(&self) -> bool {
        let isotope = self.name.strip_suffix("Di").or(self.name.strip_suffix("Dd"));
        isotope.is_some_and(|isotope| isotope.ends_with(|last: char| last.is_ascii_digit() || last == ')'))
    }
}
