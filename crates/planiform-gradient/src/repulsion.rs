//! The push between all pairs of points, by the cheapest of three engines.

use planiform_core::{Result, ensure};

use crate::exact::{self, MAX_EXACT_ROWS};
use crate::mesh::{self, Mesh, Plan};
use crate::tree::Tree;
use crate::{Field, Kernel};

/// The tree's opening angle unless the caller names one.
pub const DEFAULT_THETA: f32 = 0.7;

/// At this angle the total weight is right to a few parts in a thousand.
const PRECISE_THETA: f32 = 0.3;

/// How the sum over all pairs is taken.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Engine {
    /// At each step, the cheapest for the map as it stands.
    #[default]
    Auto,
    /// A tree, at a cost of n log n whatever the map's shape. For 1 to 3 dimensions.
    BarnesHut,
    /// A convolution, at a cost of n plus the map's area or volume. For 1 to 3 dimensions. While the map is too narrow
    /// or too wide for a grid, the tree stands in.
    Mesh,
    /// Every pair, at a cost of n². For any dimension, and up to [`MAX_EXACT_ROWS`] points.
    Exact,
}

impl Engine {
    /// Refuses a map that this engine cannot make.
    pub fn check(self, theta: f32, kernel: Kernel, points: usize, dims: usize) -> Result<()> {
        ensure!((0.0..=2.0).contains(&theta), "theta is {theta}; it must lie between 0 and 2");
        crate::check_dims(dims)?;
        let is_approximate = matches!(self, Self::BarnesHut | Self::Mesh);
        ensure!(
            !is_approximate || dims <= 3,
            "the tree and the mesh make maps of up to 3 dimensions, not {dims}; use the exact repulsion"
        );
        ensure!(
            !is_approximate || kernel != Kernel::Gaussian,
            "a Gaussian kernel falls too steeply for the tree and the mesh; use the exact repulsion"
        );
        ensure!(
            self != Self::Mesh || mesh_freedom(kernel).is_some(),
            "the mesh takes up to {} degrees of freedom; use the Barnes-Hut repulsion",
            mesh::MAX_FREEDOM
        );
        let way_out = match kernel {
            Kernel::Gaussian => "take a sample of the rows, or use t-SNE",
            _ if dims > 3 => "take a sample of the rows, or ask for at most 3 dimensions",
            _ => "use the Barnes-Hut or the mesh repulsion",
        };
        ensure!(
            points <= MAX_EXACT_ROWS || !self.is_always_exact(kernel, dims),
            "this map needs the exact repulsion, which takes up to {MAX_EXACT_ROWS} rows, and the input has {points}; {way_out}"
        );
        Ok(())
    }

    fn is_always_exact(self, kernel: Kernel, dims: usize) -> bool {
        self == Self::Exact || dims > 3 || kernel == Kernel::Gaussian
    }
}

impl std::fmt::Display for Engine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Auto => "the cheapest engine",
            Self::BarnesHut => "the Barnes-Hut tree",
            Self::Mesh => "the mesh",
            Self::Exact => "the exact sum",
        })
    }
}

fn mesh_freedom(kernel: Kernel) -> Option<f32> {
    match kernel {
        Kernel::Student(freedom) if freedom <= mesh::MAX_FREEDOM => Some(freedom),
        _ => None,
    }
}

enum Choice {
    Tree,
    Mesh(f32, Plan),
    Exact,
}

/// An engine and its buffers.
#[derive(Debug)]
pub struct Repulsion {
    engine: Engine,
    theta: f32,
    kernel: Kernel,
    tree: Tree,
    mesh: Mesh,
    last_used: Engine,
}

impl Repulsion {
    /// For layouts of the same size as `layout`.
    ///
    /// The tree takes a cell as one mass if its width is at most `theta` times its distance from the points that it
    /// acts on. Raising it gains speed and loses accuracy; at 0 the sum is exact.
    pub fn new(engine: Engine, theta: f32, kernel: Kernel, layout: &Field) -> Result<Self> {
        engine.check(theta, kernel, layout.len(), layout.dims())?;
        Ok(Self::unchecked(engine, theta, kernel))
    }

    fn unchecked(engine: Engine, theta: f32, kernel: Kernel) -> Self {
        Self { engine, theta, kernel, tree: Tree::default(), mesh: Mesh::default(), last_used: engine }
    }

    /// A separate repulsion for the same layouts whose total weight is fit to be reported.
    pub fn precise(&self) -> Self {
        let engine = if self.engine == Engine::Exact { Engine::Exact } else { Engine::Auto };
        Self::unchecked(engine, self.theta.min(PRECISE_THETA), self.kernel)
    }

    /// Writes Σ w · slope · (own - other) over all other points to `push`, and returns Σ w over all ordered pairs.
    pub fn push(&mut self, layout: &Field, push: &mut Field) -> f64 {
        let total;
        (self.last_used, total) = match self.choose(layout) {
            Choice::Tree => (Engine::BarnesHut, self.tree.push(self.kernel, self.theta, layout, push)),
            Choice::Mesh(freedom, plan) => (Engine::Mesh, self.mesh.push(freedom, &plan, layout, push)),
            Choice::Exact => (Engine::Exact, exact::push(self.kernel, layout, push)),
        };
        // The tree and the mesh count each point against itself and take that away, which leaves rounding.
        total.max(if self.last_used == Engine::Exact { 1e-30 } else { 1e-6 * layout.len() as f64 })
    }

    /// The engine that the last [`push`](Self::push) used.
    pub fn last_used(&self) -> Engine {
        self.last_used
    }

    /// What earlier pushes left that bears on the next: see [`Objective::history`](crate::Objective::history).
    pub fn history(&self) -> &[u32] {
        self.tree.order()
    }

    /// Takes back what [`history`](Self::history) gave.
    pub fn restore(&mut self, history: Vec<u32>) {
        self.tree.set_order(history);
    }

    fn choose(&self, layout: &Field) -> Choice {
        if self.engine.is_always_exact(self.kernel, layout.dims()) {
            return Choice::Exact;
        }
        let mesh = mesh_freedom(self.kernel)
            .filter(|_| self.engine != Engine::BarnesHut)
            .and_then(|freedom| Some((freedom, Plan::new(&layout.bounds(), layout.len(), freedom)?)));
        let costs = Costs::of(self.kernel, self.theta, layout);
        let best_other = costs.exact.min(costs.tree);
        match mesh {
            Some((freedom, plan)) if self.engine == Engine::Mesh || costs.mesh(&plan) < best_other => {
                Choice::Mesh(freedom, plan)
            }
            _ if self.engine == Engine::Auto && costs.exact < costs.tree => Choice::Exact,
            _ => Choice::Tree,
        }
    }
}

/// Nanoseconds of one core for one step, fitted to the `repulsion` benchmark; the fixed parts favour the more accurate
/// engine on small maps. They are constants, so that the choice and with it the result never depend on timing.
struct Costs {
    exact: f64,
    tree: f64,
    mesh_points: f64,
    mesh_node: f64,
}

impl Costs {
    fn of(kernel: Kernel, theta: f32, layout: &Field) -> Self {
        let (points, axes) = (layout.len() as f64, layout.dims() - 1);
        let pair = if kernel == Kernel::CAUCHY { 1.0 } else { 4.0 };
        let openings = f64::from(DEFAULT_THETA / theta.max(0.01)).powi(layout.dims() as i32);
        Self {
            exact: if layout.len() <= MAX_EXACT_ROWS { 0.074 * pair * points * points } else { f64::INFINITY },
            tree: 20_000.0 + points * points.log2() * (2.0 + [1.5, 2.2, 6.5][axes] * pair * openings),
            mesh_points: 30_000.0 + points * [2.0, 5.0, 15.0][axes],
            mesh_node: [2.5, 1.7, 5.5][axes],
        }
    }

    fn mesh(&self, plan: &Plan) -> f64 {
        self.mesh_points + self.mesh_node * plan.nodes() as f64
    }
}
