//! What a method is fitted to.

use ndarray::ArrayView2;

use crate::{Element, Graph, Result, ensure};

/// The numbers that a map is made from.
#[derive(Debug, Clone, Copy)]
pub enum Table<'a, T> {
    /// One row for each point.
    Rows(ArrayView2<'a, T>),
    /// The square matrix of distances between the points.
    Distances(ArrayView2<'a, T>),
}

impl<'a, T> Table<'a, T> {
    /// The numbers, whatever they mean.
    pub fn view(self) -> ArrayView2<'a, T> {
        let (Self::Rows(view) | Self::Distances(view)) = self;
        view
    }
}

/// A table, a neighbour graph that replaces the search, or both.
#[derive(Debug, Clone)]
pub struct Input<'a, T = f32> {
    points: usize,
    table: Option<Table<'a, T>>,
    graph: Option<Graph>,
}

impl<'a, T: Element> Input<'a, T> {
    /// Puts `graph` in the place of the search. It must have a list for each point.
    pub fn with_graph(self, graph: Graph) -> Result<Self> {
        let (points, lists) = (self.points, graph.neighbours.len());
        ensure!(points == lists, "the graph has {lists} rows and the input has {points}; they must be the same rows");
        Ok(Self { graph: Some(graph), ..self })
    }

    /// The same points and graph, with `rows` in the place of the table.
    ///
    /// # Panics
    /// If `rows` are not as many as the points.
    pub fn with_rows<U: Element>(self, rows: ArrayView2<'_, U>) -> Input<'_, U> {
        assert_eq!(rows.nrows(), self.points);
        Input { graph: self.graph, ..rows.into() }
    }

    /// The number of points.
    pub fn points(&self) -> usize {
        self.points
    }

    /// Whether there is a single point, which no search will look at. An input with none, or with a bad value in its
    /// one row, is an error.
    pub fn is_one_point(&self) -> Result<bool> {
        if let Some(table) = self.table.filter(|_| self.points <= 1) {
            crate::Matrix::new(table.view(), "the input")?;
        }
        Ok(self.points == 1)
    }

    /// The table, if there is one.
    pub fn table(&self) -> Option<Table<'a, T>> {
        self.table
    }

    /// The rows, if the input is those and nothing else.
    pub fn plain_rows(&self) -> Option<ArrayView2<'a, T>> {
        if let (Some(Table::Rows(rows)), None) = (self.table, &self.graph) { Some(rows) } else { None }
    }

    /// Whether a graph replaces the search.
    pub fn has_graph(&self) -> bool {
        self.graph.is_some()
    }

    /// That graph.
    pub fn graph(&self) -> Option<&Graph> {
        self.graph.as_ref()
    }

    /// The most neighbours that a point can have.
    pub fn most_neighbours(&self) -> usize {
        self.graph.as_ref().map_or(self.points.saturating_sub(1), |graph| graph.neighbours.longest())
    }

    /// Hands over the graph, so that its memory can be reused.
    pub fn take_graph(&mut self) -> Option<Graph> {
        self.graph.take()
    }
}

impl<'a, T: Element> From<Table<'a, T>> for Input<'a, T> {
    fn from(table: Table<'a, T>) -> Self {
        Self { points: table.view().nrows(), table: Some(table), graph: None }
    }
}

impl<'a, T: Element> From<ArrayView2<'a, T>> for Input<'a, T> {
    fn from(rows: ArrayView2<'a, T>) -> Self {
        Table::Rows(rows).into()
    }
}

impl From<Graph> for Input<'_> {
    fn from(graph: Graph) -> Self {
        Self { points: graph.neighbours.len(), table: None, graph: Some(graph) }
    }
}
