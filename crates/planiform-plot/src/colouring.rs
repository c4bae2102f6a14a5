//! From labels to each point's colour, and the key that explains it.

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::prelude::*;

use crate::layout::extremes;
use crate::palette::{self, Colour, MOST_CATEGORIES};
use crate::{Error, Figure, Texts, natural};

/// A class is rare if the largest has this many times its points.
const RARITY: usize = 25;
/// Steps of the colour ramp. One more ink, for missing values, still fits a byte.
pub(crate) const SHADES: u8 = 255;
/// Up to this many fractions are levels, such as doses.
const MOST_FRACTIONS: usize = 7;
const MISSING: [&str; 5] = ["", "na", "nan", "n/a", "?"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Layer {
    Behind,
    Common,
    Rare,
}

#[derive(Clone, Copy)]
pub(crate) struct Ink {
    pub(crate) colour: Colour,
    pub(crate) layer: Layer,
}

const OTHER: Ink = Ink { colour: palette::OTHER, layer: Layer::Behind };

pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) count: usize,
    pub(crate) colour: Colour,
}

pub(crate) struct Colouring {
    pub(crate) inks: Vec<Ink>,
    pub(crate) ink_of_point: Vec<u8>,
    /// The ends of the colour bar, if there is one.
    pub(crate) range: Option<(f64, f64)>,
    pub(crate) entries: Vec<Entry>,
}

impl Colouring {
    pub(crate) fn plain(points: usize) -> Self {
        let inks = vec![Ink { colour: palette::category(0, 1), layer: Layer::Common }];
        Self { inks, ink_of_point: vec![0; points], range: None, entries: Vec::new() }
    }

    pub(crate) fn of(labels: &Texts) -> Self {
        quantities(labels).map_or_else(|| Self::by_category(labels), |values| Self::by_own_range(&values))
    }

    /// The colours of a figure's labels, if it has any.
    pub(crate) fn of_figure(figure: &Figure) -> Result<Option<Self>, Error> {
        let Some(labels) = figure.labels else { return Ok(None) };
        if !figure.has_colour_bar {
            return Ok(Some(Self::of(labels.values)));
        }
        let values = numbers(labels.values).filter(|values| values.iter().any(|value| !value.is_nan()));
        Ok(Some(Self::by_own_range(&values.ok_or_else(|| Error::NoQuantity(labels.title.into()))?)))
    }

    fn by_own_range(values: &[f64]) -> Self {
        let (low, high) = extremes(values.iter().copied());
        Self::by_value(values, (low, if high > low { high } else { low + 1.0 }))
    }

    /// Shades between `low` and `high`. NaN is missing.
    pub(crate) fn by_value(values: &[f64], (low, high): (f64, f64)) -> Self {
        let last = f64::from(SHADES - 1);
        let shade = |value: f64| ((value - low) / (high - low) * last).round() as u8;
        let ink_of_point: Vec<_> =
            values.iter().map(|&value| if value.is_nan() { SHADES } else { shade(value) }).collect();
        let ramp =
            (0..SHADES).map(|shade| Ink { colour: palette::ramp(f64::from(shade) / last), layer: Layer::Common });
        let count = ink_of_point.iter().filter(|&&ink| ink == SHADES).count();
        let missing = (count > 0).then(|| Entry { name: "missing".into(), count, colour: OTHER.colour });
        let inks = ramp.chain([OTHER]).collect();
        Self { inks, ink_of_point, range: Some((low, high)), entries: missing.into_iter().collect() }
    }

    fn by_category(labels: &Texts) -> Self {
        let mut ids = HashMap::new();
        let mut classes: Vec<Class> = Vec::new();
        let classify = |name| {
            let id = *ids.entry(name).or_insert(classes.len());
            if id == classes.len() {
                classes.push(Class { id, name, count: 0 });
            }
            classes[id].count += 1;
            id
        };
        let class_of_point: Vec<usize> = labels.iter().map(classify).collect();

        let all = classes.len();
        classes.sort_by_key(|class| Reverse(class.count));
        let largest = classes[0].count;
        let unlabelled = classes.iter().position(|class| class.name.is_empty()).map(|at| classes.remove(at));
        let others = classes.split_off(classes.len().min(MOST_CATEGORIES));
        classes.sort_by(|a, b| natural::compare(a.name, b.name));

        let mut ink_of_class = vec![classes.len() as u8; all];
        let (mut inks, mut entries) = (Vec::new(), Vec::new());
        for (index, &Class { id, name, count }) in classes.iter().enumerate() {
            let colour = palette::category(index, classes.len());
            ink_of_class[id] = index as u8;
            inks.push(Ink { colour, layer: if count * RARITY <= largest { Layer::Rare } else { Layer::Common } });
            entries.push(Entry { name: name.into(), count, colour });
        }
        if !others.is_empty() {
            let count = others.iter().map(|class| class.count).sum();
            inks.push(OTHER);
            entries.push(Entry { name: format!("other ({} more)", others.len()), count, colour: OTHER.colour });
        }
        if let Some(Class { id, count, .. }) = unlabelled {
            ink_of_class[id] = inks.len() as u8;
            inks.push(OTHER);
            entries.push(Entry { name: "no label".into(), count, colour: OTHER.colour });
        }
        Self { inks, ink_of_point: class_of_point.iter().map(|&id| ink_of_class[id]).collect(), range: None, entries }
    }
}

/// Whether `labels` measure something, rather than name classes: they are numbers with more than 20 distinct values,
/// or more than 7 if some are fractions.
pub fn is_quantity(labels: &Texts) -> bool {
    quantities(labels).is_some()
}

/// The labels' values, with NaN for the missing, unless one is a word.
fn numbers(labels: &Texts) -> Option<Vec<f64>> {
    let is_missing = |label: &str| MISSING.iter().any(|missing| label.eq_ignore_ascii_case(missing));
    let value = |label: &str| natural::number(label).or_else(|| is_missing(label).then_some(f64::NAN));
    (0..labels.len()).into_par_iter().map(|point| value(&labels[point])).collect()
}

fn quantities(labels: &Texts) -> Option<Vec<f64>> {
    let values = numbers(labels)?;
    let mut distinct: Vec<f64> = Vec::new();
    for &value in values.iter().filter(|value| !value.is_nan()) {
        if !distinct.contains(&value) {
            distinct.push(value);
            let has_fractions = distinct.iter().any(|value| value.fract() != 0.0);
            if distinct.len() > if has_fractions { MOST_FRACTIONS } else { MOST_CATEGORIES } {
                return Some(values);
            }
        }
    }
    None
}

struct Class<'a> {
    /// Its place in the order of first appearance.
    id: usize,
    name: &'a str,
    count: usize,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_frequent_classes_are_named_and_the_rest_counted() {
        let labels: Texts = (1..=30).flat_map(|class| vec![format!("c{class}"); class]).collect();
        let Colouring { entries, inks, ink_of_point, .. } = Colouring::of(&labels);
        let shown = |index: usize| (entries[index].name.as_str(), entries[index].count);
        assert_eq!([shown(0), shown(19), shown(20)], [("c11", 11), ("c30", 30), ("other (10 more)", 55)]);
        assert_eq!(inks[usize::from(ink_of_point[0])].layer, Layer::Behind);
    }

    #[test]
    fn points_without_a_label_are_grey_and_behind() {
        let Colouring { entries, inks, ink_of_point, .. } = Colouring::of(&Texts::from_iter(["", "a", "", ""]));
        let shown = Vec::from_iter(entries.iter().map(|entry| (entry.name.as_str(), entry.count)));
        assert_eq!(shown, [("a", 1), ("no label", 3)]);
        assert_eq!((ink_of_point, inks[1].layer, inks[1].colour), (vec![1, 0, 1, 1], Layer::Behind, palette::OTHER));
    }

    #[test]
    fn only_many_distinct_numbers_get_a_bar() {
        let labels = |count| (0..count).map(|value: i32| value.to_string()).chain(["NA".into()]).collect::<Texts>();
        assert_eq!(Colouring::of(&labels(20)).range, None);
        let colouring = Colouring::of(&labels(21));
        assert_eq!(colouring.range, Some((0.0, 20.0)));
        assert_eq!(colouring.ink_of_point[20..], [SHADES - 1, SHADES]);
    }
}
