//! Where the maps, their titles and the legend go in a picture.

use crate::canvas::Canvas;
use crate::colouring::Colouring;
use crate::dots::{self, FULL_SIDE, Style};
use crate::layout::{Layout, MARGIN};
use crate::legend::{Legend, grouped};
use crate::surface::Surface;
use crate::svg::{MOST_CIRCLES, Svg};
use crate::text::Typesetter;
use crate::words::{self, Area};
use crate::{Error, Figure, Rendered, palette};

/// The side of each of several maps.
const PANEL_SIDE: usize = 900;
/// The margin of a map that has names beside its outermost points.
const WORDS_MARGIN: usize = 110;
const TITLE_SIZE: f32 = 38.0;
const CAPTION_SIZE: f32 = 26.0;
const TITLE_ROOM: usize = 64;
const CAPTION_ROOM: usize = 38;

pub(crate) fn png(figure: &Figure, colouring: Option<Colouring>) -> Result<Rendered, Error> {
    let (canvas, notes) = draw(figure, colouring, Canvas::white)?;
    Ok(Rendered { bytes: canvas.to_png()?, notes })
}

pub(crate) fn svg(figure: &Figure, colouring: Option<Colouring>) -> Result<Rendered, Error> {
    let (svg, mut notes) = draw(figure, colouring, Svg::white)?;
    if figure.points() > MOST_CIRCLES {
        let (points, most) = (grouped(figure.points()), grouped(MOST_CIRCLES));
        notes.push(format!("the {points} points are embedded as pixels; an SVG takes up to {most} as shapes"));
    }
    Ok(Rendered { bytes: svg.finish(), notes })
}

/// The number of maps in a row, in pictures and pages.
pub(crate) fn across(panels: usize) -> usize {
    if panels <= 3 { panels } else { (panels as f64).sqrt().ceil() as usize }
}

fn draw<S: Surface>(
    figure: &Figure,
    colouring: Option<Colouring>,
    white: fn(usize, usize) -> S,
) -> Result<(S, Vec<String>), Error> {
    let (mut typesetter, panels, names) = (Typesetter::new(), &figure.panels, figure.named_points());
    let colouring = colouring.unwrap_or_else(|| Colouring::plain(figure.points()));
    let legend = figure.labels.map(|labels| Legend::new(labels.title, &colouring, &mut typesetter));
    let side = if panels.len() == 1 { FULL_SIDE } else { PANEL_SIDE };
    let margin = if names.is_empty() { MARGIN } else { WORDS_MARGIN };
    let layouts: Vec<Layout> = panels.iter().map(|panel| Layout::of(panel.points, side, margin)).collect();

    let size =
        layouts.iter().fold([0, 0], |[width, height], layout| [width.max(layout.width), height.max(layout.height)]);
    let heading = if figure.title.is_empty() { 0 } else { TITLE_ROOM + CAPTION_ROOM };
    let above = if panels.iter().all(|panel| panel.title.is_empty()) { 0 } else { TITLE_ROOM };
    let lines = panels.iter().map(|panel| panel.caption.len()).max().unwrap_or(0);
    let pitch = above + size[1] + if lines > 0 { lines * CAPTION_ROOM + MARGIN } else { 0 };
    let across = across(panels.len());
    let (width, height) = (across * size[0], heading + panels.len().div_ceil(across) * pitch);
    let (legend_width, legend_height) = legend.as_ref().map_or((0, 0), Legend::size);
    let mut surface = white(width + legend_width, height.max(legend_height));
    let top = heading + (surface.height() - height) / 2;

    let mut write = |surface: &mut S, text: &str, size: f32, colour, [left, width, middle]: [usize; 3]| {
        let line = typesetter.set_within(text, size, (width - MARGIN) as f32);
        if !text.is_empty() {
            line.draw(surface, left + width.saturating_sub(line.width as usize) / 2, middle, colour);
        }
    };
    write(&mut surface, figure.title, CAPTION_SIZE + 4.0, palette::TEXT, [0, width, top - heading / 2]);
    let corner = |index: usize| [index % across * size[0], top + index / across * pitch + above];
    for (index, panel) in panels.iter().enumerate() {
        let [left, top] = corner(index);
        write(&mut surface, &panel.title, TITLE_SIZE, palette::TEXT, [left, size[0], top - above / 2]);
        for (line, text) in panel.caption.iter().enumerate() {
            let middle = top + size[1] + line * CAPTION_ROOM + CAPTION_ROOM / 2;
            write(&mut surface, text, CAPTION_SIZE, palette::TEXT, [left, size[0], middle]);
        }
    }

    let mut unplaced = 0;
    for (index, Layout { mut positions, .. }) in layouts.into_iter().enumerate() {
        let half = size.map(|side| side as f32 / 2.0);
        let middle = [0, 1].map(|axis| corner(index)[axis] as f32 + half[axis]);
        positions.iter_mut().for_each(|position| *position = [position[0] + middle[0], position[1] + middle[1]]);
        surface.dots(corner(index), size, positions.len(), dots::discs(&positions, &colouring, side))?;
        if index % across > 0 {
            // Without a rule, a cluster at the edge passes for part of the next map.
            surface.rectangle(corner(index), [1, size[1]], palette::OTHER);
        }
        let radius = Style::of(positions.len(), side).radius;
        let placed = words::place(&names, &positions, radius, Area { middle, half }, &mut typesetter);
        unplaced = unplaced.max(names.len() - placed.len());
        words::draw(&mut surface, &placed);
    }
    if let Some(legend) = legend {
        legend.draw(&mut surface, width);
    }

    let dims = panels.iter().map(|panel| panel.points.ncols()).max().unwrap_or(0);
    let notes = [
        (unplaced > 0)
            .then(|| format!("{unplaced} of {} words found no room; an .html page shows them all", names.len())),
        (dims > 3).then(|| format!("the picture shows the first 2 of the map's {dims} dimensions")),
        typesetter.note(),
    ];
    Ok((surface, notes.into_iter().flatten().collect()))
}
