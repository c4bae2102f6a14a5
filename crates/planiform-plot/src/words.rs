//! Names beside their points, none over another.

use crate::layout::{extremes, flatten};
use crate::palette;
use crate::surface::Surface;
use crate::text::{Line, Typesetter};
use crate::{Figure, natural};

/// Up to this many points, all are named unasked, and no name may cover a point.
const FEW: usize = 200;
/// A larger vocabulary has a word written in each cell of a grid this many across and down. Its files list the commonest
/// first, and those crowd into one corner.
const CELLS: [usize; 2] = [10, 16];
/// More than a picture has room for.
const MOST_WORDS: usize = 5000;
const WIDEST_WORD: f32 = 360.0;
/// How far a name may move from its point, in lines of text. Unless it is right beside it, a stroke leads there.
const RINGS: [f32; 5] = [0.0, 0.8, 1.6, 2.6, 3.8];
/// Right, left, above, below, and between those.
const DIRECTIONS: [[f32; 2]; 8] =
    [[1.0, 0.0], [-1.0, 0.0], [0.0, -1.0], [0.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];

impl Figure<'_> {
    /// The points whose names are written, each with its name.
    pub(crate) fn named_points(&self) -> Vec<(usize, &str)> {
        let Some(ids) = self.ids else { return Vec::new() };
        let points = match (self.words, ids.values.len()) {
            (Some(first), all) => Vec::from_iter(0..first.min(all).min(MOST_WORDS)),
            (None, all @ ..=FEW) if ids.values.iter().any(|id| natural::number(id).is_none()) => Vec::from_iter(0..all),
            _ if ids.title.eq_ignore_ascii_case("word") => self.few_labelled().unwrap_or_else(|| self.first_in_cells()),
            _ => Vec::new(),
        };
        points.into_iter().map(|point| (point, &ids.values[point])).collect()
    }

    fn few_labelled(&self) -> Option<Vec<usize>> {
        let labels = self.labels?.values;
        let labelled = Vec::from_iter((0..labels.len()).filter(|&point| !labels[point].is_empty()).take(FEW + 1));
        (1..=FEW).contains(&labelled.len()).then_some(labelled)
    }

    fn first_in_cells(&self) -> Vec<usize> {
        let flat = flatten(self.panels[0].points);
        let ranges = [0, 1].map(|axis| extremes(flat.iter().map(|point| point[axis])));
        let cell = |point: usize, axis: usize| {
            let (low, high) = ranges[axis];
            (((flat[point][axis] - low) / (high - low) * CELLS[axis] as f64) as usize).min(CELLS[axis] - 1)
        };
        let mut is_taken = [[false; CELLS[1]]; CELLS[0]];
        (0..flat.len())
            .filter(|&point| !std::mem::replace(&mut is_taken[cell(point, 0)][cell(point, 1)], true))
            .collect()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Area {
    pub(crate) middle: [f32; 2],
    pub(crate) half: [f32; 2],
}

impl Area {
    fn overlaps(&self, other: &Self) -> bool {
        (0..2).all(|axis| (self.middle[axis] - other.middle[axis]).abs() < self.half[axis] + other.half[axis])
    }

    fn holds(&self, other: &Self) -> bool {
        (0..2).all(|axis| (self.middle[axis] - other.middle[axis]).abs() + other.half[axis] <= self.half[axis])
    }
}

pub(crate) struct Word {
    line: Line,
    area: Area,
    stroke: Option<[[f32; 2]; 2]>,
}

/// Those of `words` that find room within `panel`, beside their `points`, which have this `radius`.
pub(crate) fn place(
    words: &[(usize, &str)],
    points: &[[f32; 2]],
    radius: f32,
    panel: Area,
    typesetter: &mut Typesetter,
) -> Vec<Word> {
    let shrink = (panel.half[0].max(panel.half[1]) / 800.0).sqrt();
    let size = ((70.0 * (words.len() as f32).powf(-0.22)).clamp(18.0, 34.0) * shrink).round();
    let obstacles = if points.len() <= FEW { points } else { &[] };
    let mut taken: Vec<Area> = obstacles.iter().map(|&middle| Area { middle, half: [radius; 2] }).collect();
    let mut waiting: Vec<_> =
        words.iter().map(|&(point, word)| (typesetter.set_within(word, size, WIDEST_WORD), points[point])).collect();
    let mut placed = Vec::new();
    // Every name tries the nearest places before any moves further out.
    for ring in RINGS {
        let gap = radius + 2.0 + ring * size;
        for (line, point) in std::mem::take(&mut waiting) {
            let half = [line.width / 2.0 + 3.0, 0.62 * size];
            let beside =
                |way: [f32; 2]| Area { middle: [0, 1].map(|axis| point[axis] + way[axis] * (gap + half[axis])), half };
            let is_free = |area: &Area| panel.holds(area) && !taken.iter().any(|other| other.overlaps(area));
            let Some(way) = DIRECTIONS.into_iter().find(|&way| is_free(&beside(way))) else {
                waiting.push((line, point));
                continue;
            };
            let along = |length: f32| [0, 1].map(|axis| point[axis] + way[axis] * length);
            let stroke = (ring > 0.0 || !way.contains(&0.0))
                .then(|| [along(radius / way[0].hypot(way[1])), along(gap + 0.15 * size)]);
            taken.push(beside(way));
            placed.push(Word { line, area: beside(way), stroke });
        }
    }
    placed
}

pub(crate) fn draw(surface: &mut impl Surface, words: &[Word]) {
    words.iter().filter_map(|word| word.stroke).for_each(|[from, to]| surface.stroke(from, to, palette::FAINT_TEXT));
    for Word { line, area, .. } in words {
        surface.text(line, (area.middle[0] - line.width / 2.0) as usize, area.middle[1] as usize, palette::TEXT, true);
    }
}

#[test]
fn no_word_covers_a_word_or_a_point_or_leaves_the_panel() {
    let points: Vec<[f32; 2]> =
        (0..120).map(|row| [3, 5].map(|step| 800.0 + 780.0 * ((row * step) as f32).sin().powi(3))).collect();
    let names: Vec<String> = (0..120).map(|row| "name".repeat(1 + row % 3)).collect();
    let panel = Area { middle: [800.0; 2], half: [800.0; 2] };
    let names = Vec::from_iter(names.iter().map(String::as_str).enumerate());
    let words = place(&names, &points, 10.0, panel, &mut Typesetter::new());
    assert!(words.len() > 100, "{}", words.len());
    let edges = |word: &Word| {
        let ([x, y], across, down) = (word.area.middle, word.line.width / 2.0, word.line.size / 2.0);
        [x - across, x + across, y - down, y + down]
    };
    for (index, [left, right, top, bottom]) in words.iter().map(edges).enumerate() {
        assert!(left >= 0.0 && top >= 0.0 && right <= 1600.0 && bottom <= 1600.0);
        let others = words[..index].iter().map(edges).chain(points.iter().map(|&[x, y]| [x, x, y, y]));
        assert!(
            others.into_iter().all(|other| other[1] < left || other[0] > right || other[3] < top || other[2] > bottom)
        );
    }
}
