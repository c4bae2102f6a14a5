//! The viewer: its script, its style and the data in one page.
//!
//! The data is a JSON description, which names blocks of bytes by their numbers. `viewer/data.js` reads both.

mod blocks;
mod columns;
mod detail;

use ndarray::ArrayView2;
use serde_json::{Value, json};

use self::blocks::Blocks;
use crate::colouring::{Colouring, Layer, SHADES};
use crate::layout::{self, TILT_DEGREES, TURN_DEGREES};
use crate::legend::grouped;
use crate::{Figure, Panel, Rendered, dots, picture};

/// The bytes of all blocks. As base64 they stay under 40 MB.
const ROOM: usize = 29_000_000;
/// The part of that which the points' places may take.
const ROOM_FOR_POINTS: usize = 18_000_000;

const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("../../viewer/data.js"),
    include_str!("../../viewer/painters.js"),
    include_str!("../../viewer/panel.js"),
    include_str!("../../viewer/gestures.js"),
    include_str!("../../viewer/group.js"),
    include_str!("../../viewer/sidebar.js"),
    include_str!("../../viewer/viewer.js"),
);

pub(crate) fn render(figure: &Figure, labels: Option<Colouring>) -> Rendered {
    let mut blocks = Blocks::new(ROOM);
    let shown = choose(figure, labels.as_ref(), &mut blocks);
    let numbers: Vec<u32> = shown.iter().map(|&point| figure.rows.map_or(point, |rows| rows[point as usize])).collect();
    let rows = blocks.add_whole_numbers(&numbers);
    let mut panels: Vec<Value> = figure.panels.iter().map(|panel| describe(panel, &shown, &mut blocks)).collect();
    let columns = columns::add(figure, labels, &shown, &mut blocks);
    detail::add_snapshots(figure, &shown, &mut panels, &mut blocks);
    let features = figure.features.and_then(|features| detail::add_features(features, &shown, &mut blocks));
    let neighbours = figure.neighbours.and_then(|lists| detail::add_neighbours(lists, &shown, &mut blocks));
    let named = figure.named_points().len();
    let description = json!({
        "title": figure.title,
        "points": shown.len(),
        "across": picture::across(panels.len()),
        "view": [TURN_DEGREES.to_radians(), TILT_DEGREES.to_radians()],
        "hasWords": named > 0,
        "plain": columns::key(&Colouring::plain(0)),
        "recall": columns::key(&Colouring::by_value(&[], (0.0, 1.0))),
        "rows": rows,
        "panels": panels,
        "columns": columns,
        "features": features,
        "neighbours": neighbours,
        "notes": blocks.notes,
    });
    // In JSON, `<` stands only inside strings, and without it no text can end the element.
    let description = description.to_string().replace('<', "\\u003c");
    let mut page = format!(
        "{}<style>\n{}</style>\n{}<script id=\"description\" type=\"application/json\">{description}</script>\n",
        include_str!("../../viewer/head.html"),
        include_str!("../../viewer/style.css"),
        include_str!("../../viewer/body.html"),
    );
    blocks.write(&mut page);
    page.extend(["<script>\n", SCRIPT, "</script>\n"]);
    Rendered { bytes: page.into_bytes(), notes: blocks.notes }
}

/// The points that the page holds, shuffled, so that any first few of them are a fair sample.
fn choose(figure: &Figure, labels: Option<&Colouring>, blocks: &mut Blocks) -> Vec<u32> {
    let mut shown: Vec<u32> = (0..figure.points() as u32).collect();
    dots::shuffle(&mut shown);
    let each: usize = figure.panels.iter().map(|panel| 1 + 4 * panel.points.ncols().clamp(2, 3)).sum();
    let most = ROOM_FOR_POINTS / (each + 4);
    if shown.len() > most {
        let is_rare = |point: u32| {
            labels.is_some_and(|labels| {
                labels.inks[usize::from(labels.ink_of_point[point as usize])].layer == Layer::Rare
            })
        };
        let rare = shown.iter().filter(|&&point| is_rare(point)).count().min(most / 2);
        let mut quotas = [most - rare, rare];
        shown.retain(|&point| {
            let quota = &mut quotas[usize::from(is_rare(point))];
            quota.checked_sub(1).map(|left| *quota = left).is_some()
        });
        dots::shuffle(&mut shown);
        let favour = if rare > 0 { ", and rare classes first" } else { "" };
        let (kept, all) = (grouped(shown.len()), grouped(figure.points()));
        blocks.cut(format!("{kept} of the {all} points, taken at random{favour}"));
    }
    shown
}

fn describe(panel: &Panel, shown: &[u32], blocks: &mut Blocks) -> Value {
    let (dims, places) = places(panel.points, shown);
    let recall = panel.recall.map(|recall| {
        let shade = |&point: &u32| (recall[point as usize] * f32::from(SHADES - 1)).round() as u8;
        blocks.add(shown.iter().map(shade).collect())
    });
    if panel.points.ncols() > 3 {
        blocks.notes.push(format!("the page shows the first 2 of the map's {} dimensions", panel.points.ncols()));
    }
    json!({
        "title": panel.title,
        "caption": panel.caption,
        "dims": dims,
        "axes": panel.points.ncols().min(dims),
        "places": blocks.add(places.iter().flat_map(|place| place.to_le_bytes()).collect()),
        "recall": recall,
        "snapshots": [],
    })
}

/// Two or three coordinates for each shown point.
fn places(map: ArrayView2<f32>, shown: &[u32]) -> (usize, Vec<f32>) {
    if map.ncols() == 1 {
        let strip = layout::flatten(map);
        return (2, shown.iter().flat_map(|&point| strip[point as usize].map(|place| place as f32)).collect());
    }
    let dims = if map.ncols() == 3 { 3 } else { 2 };
    (dims, shown.iter().flat_map(|&point| (0..dims).map(move |axis| map[[point as usize, axis]])).collect())
}
