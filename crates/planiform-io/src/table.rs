//! A table in memory, whatever file it came from.

use planiform_core::{Features, Origin, Texts};

/// A column that is not a feature, as it was typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextColumn {
    /// Its header, or `column N` where it has none.
    pub name: String,
    /// One value per row.
    pub values: Texts,
}

/// What a column is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The map is made from it.
    Feature,
    /// It colours the map.
    Label,
    /// It names the rows.
    Id,
    /// It is copied to the results.
    Carried,
    /// It is left out: a channel, gene or array column that is not a feature.
    Unused,
}

impl Role {
    /// The role as one word.
    pub fn name(self) -> &'static str {
        ["feature", "label", "id", "carried", "unused"][self as usize]
    }
}

/// One column of the input, and what became of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its header, or `column N` where it has none.
    pub name: String,
    /// A second name that it answers to: a channel's marker, or a gene's id.
    pub alias: Option<String>,
    /// What it is for.
    pub role: Role,
    /// Why, in a few words.
    pub reason: &'static str,
}

impl Column {
    /// Its name, with its second name if it has one.
    pub fn title(&self) -> String {
        self.alias.as_ref().map_or_else(|| self.name.clone(), |alias| format!("{} ({alias})", self.name))
    }
}

/// What was read from one or more files.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The name of the file's format.
    pub format: &'static str,
    /// One row for each point. NaN marks a missing value; no value is infinite.
    pub features: Features,
    /// What the file tells of the features.
    pub origin: Origin,
    /// The number of missing values among the features.
    pub missing: usize,
    /// One name per feature, if the file has them.
    pub feature_names: Option<Vec<String>>,
    /// The column that names the rows.
    pub ids: Option<TextColumn>,
    /// The column that colours the map.
    pub labels: Option<TextColumn>,
    /// The other columns that go with the rows into the results.
    pub carried: Vec<TextColumn>,
    /// Every column, in the file's order.
    pub columns: Vec<Column>,
    /// What was decided on the user's behalf, a sentence each.
    pub notes: Vec<String>,
}

impl Table {
    /// Features, and nothing else yet.
    pub(crate) fn new(format: &'static str, features: Features, origin: Origin) -> Self {
        let (feature_names, ids, labels) = (None, None, None);
        let (carried, columns, notes) = (Vec::new(), Vec::new(), Vec::new());
        Self { format, features, origin, missing: 0, feature_names, ids, labels, carried, columns, notes }
    }

    /// The features' names as people know them: a cytometer's channels have their markers added.
    pub fn feature_titles(&self) -> Option<Vec<String>> {
        let channels = if self.format == crate::fcs::FORMAT { &self.columns[..] } else { &[] };
        let title =
            |name: &String| channels.iter().find(|column| column.name == *name).map_or(name.clone(), Column::title);
        Some(self.feature_names.as_ref()?.iter().map(title).collect())
    }

    /// The ids, the labels and the carried columns, in that order.
    pub fn text(&self) -> impl Iterator<Item = &TextColumn> {
        self.ids.iter().chain(&self.labels).chain(&self.carried)
    }

    pub(crate) fn text_mut(&mut self) -> impl Iterator<Item = &mut TextColumn> {
        self.ids.iter_mut().chain(&mut self.labels).chain(&mut self.carried)
    }

    /// Files `column` under `role`, which is not that of a feature.
    pub(crate) fn put(&mut self, role: Role, column: TextColumn) {
        match role {
            Role::Id => self.ids = Some(column),
            Role::Label => self.labels = Some(column),
            _ => self.carried.push(column),
        }
    }

    /// Adds a column that the rows' own file lacks. One that has its role already is carried from then on.
    pub(crate) fn add(&mut self, role: Role, reason: &'static str, column: TextColumn) {
        let former = match role {
            Role::Id => self.ids.take(),
            Role::Label => self.labels.take(),
            _ => None,
        };
        self.carried.extend(former);
        self.columns.iter_mut().filter(|column| column.role == role).for_each(|column| column.role = Role::Carried);
        self.columns.push(Column { name: column.name.clone(), alias: None, role, reason });
        self.put(role, column);
    }

    /// Takes the labels from elsewhere. Any that the table had are carried.
    pub fn set_labels(&mut self, labels: TextColumn) {
        self.add(Role::Label, "from --labels", labels);
    }

    /// The memory that the features and the text take.
    pub(crate) fn bytes(&self) -> u64 {
        self.features.bytes() + self.text_bytes()
    }

    /// The memory that the text takes.
    pub fn text_bytes(&self) -> u64 {
        self.text().map(|column| column.values.bytes()).sum()
    }

    /// One line that says what is used of an input of `rows` rows, of which this table may be just a block.
    pub fn summary(&self, rows: usize) -> String {
        const SHOWN: usize = 6;
        let features = self.features.dim().1;
        let shown = |names: Vec<&String>| {
            let mut words: Vec<_> = names.iter().take(SHOWN).map(|name| printable(name)).collect();
            words.extend((names.len() > SHOWN).then(|| format!("and {} more", names.len() - SHOWN)));
            words.join(", ")
        };
        let mut line = format!("{rows} rows of {features} features");
        if let Some(names) = self.feature_titles() {
            line += &format!(" ({})", shown(names.iter().collect()));
        }
        for role in [Role::Label, Role::Id, Role::Carried, Role::Unused] {
            let names: Vec<_> =
                self.columns.iter().filter(|column| column.role == role).map(|column| &column.name).collect();
            if !names.is_empty() {
                line += &format!("; {}: {}", role.name(), shown(names));
            }
        }
        line
    }
}

/// Text from a file, without the characters that a terminal would act on.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub(crate) fn name_by_position(index: usize) -> String {
    format!("column {}", index + 1)
}
