//! What a column's name says of it.

/// From the plainest down.
const CLASS_NAMES: [&str; 11] = [
    "label", "labels", "class", "target", "species", "category", "cluster", "celltype", "leiden", "louvain", "variety",
];
/// These name a class only above whole numbers or text.
const CLASS_ENDINGS: [&str; 12] = [
    "label",
    "class",
    "target",
    "category",
    "cluster",
    "type",
    "group",
    "digit",
    "outcome",
    "diagnosis",
    "batch",
    "cultivar",
];
/// These name a class above a column of two values, as in `is_fraud`.
const VERDICTS: [&str; 7] = ["fraud", "fraudulent", "anomaly", "outlier", "churn", "churned", "survived"];
const ID_NAMES: [&str; 9] = ["id", "index", "idx", "rowid", "rownames", "rownum", "unnamed0", "indexlevel0", "uuid"];
/// What gets numbered. Such a word names an id alone, or before one of `NUMBERINGS`.
const NUMBERED: [&str; 14] = [
    "row",
    "sample",
    "case",
    "record",
    "serial",
    "subject",
    "patient",
    "obs",
    "observation",
    "specimen",
    "event",
    "item",
    "sl",
    "s",
];
const NUMBERINGS: [&str; 6] = ["number", "num", "no", "nr", "index", "idx"];
const CODES: [&str; 5] = ["code", "zip", "zipcode", "postcode", "phone"];
const DATES: [&str; 3] = ["date", "datetime", "timestamp"];
const YEARS: [&str; 6] = ["year", "yr", "jahr", "année", "año", "연도"];
/// The stems of numbered columns that plainly share a unit.
const SHARED_STEMS: [&str; 9] = ["pc", "pca", "pixel", "px", "emb", "embedding", "dim", "umap", "tsne"];

/// A name as its lowercase words: `CellId`, `cell_id` and `Cell ID` are alike.
pub(super) struct Words(Vec<String>);

impl Words {
    pub(super) fn of(name: &str) -> Self {
        let (mut spaced, mut after_lowercase) = (String::new(), false);
        for letter in name.chars() {
            if after_lowercase && letter.is_uppercase() {
                spaced.push(' ');
            }
            spaced.extend(letter.to_lowercase());
            after_lowercase = letter.is_lowercase();
        }
        Self(
            spaced
                .split(|letter: char| !letter.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .map(Into::into)
                .collect(),
        )
    }

    pub(super) fn is_one_word(&self) -> bool {
        self.0.len() == 1
    }

    fn ends_in(&self, words: &[&str]) -> bool {
        self.0.last().is_some_and(|last| words.contains(&last.as_str()))
    }

    fn has(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }

    /// Whether it names a class whatever the column holds; lower is plainer.
    pub(super) fn class_rank(&self) -> Option<usize> {
        let joined = self.0.concat();
        CLASS_NAMES.iter().position(|name| *name == joined)
    }

    pub(super) fn may_name_class(&self) -> bool {
        self.ends_in(&CLASS_ENDINGS) || self.ends_in(&["labels", "clusters"])
    }

    pub(super) fn may_name_verdict(&self) -> bool {
        self.ends_in(&VERDICTS)
    }

    /// As in `y` or `y_train`, beside an array.
    pub(super) fn names_outcome(&self) -> bool {
        self.0.first().is_some_and(|first| first == "y")
    }

    pub(super) fn names_id(&self) -> bool {
        ID_NAMES.contains(&self.0.concat().as_str()) || self.ends_in(&["id"])
    }

    pub(super) fn may_name_numbering(&self) -> bool {
        match &self.0[..] {
            [word] => word.len() > 1 && self.has(&NUMBERED) || self.has(&["no", "nr"]),
            [first, ..] => NUMBERED.contains(&first.as_str()) && self.ends_in(&NUMBERINGS),
            [] => false,
        }
    }

    pub(super) fn may_name_code(&self) -> bool {
        self.ends_in(&CODES)
    }

    pub(super) fn names_date(&self) -> bool {
        self.ends_in(&DATES) || self.0.first().is_some_and(|first| first == "date")
    }

    pub(super) fn may_name_year(&self) -> bool {
        self.has(&YEARS)
    }

    pub(super) fn may_name_day(&self) -> bool {
        self.is_one_word() && self.has(&["month", "day"])
    }
}

/// Whether a column of this name is plainly an id or a class, and so never a feature.
pub(crate) fn is_reserved_name(name: &str) -> bool {
    let words = Words::of(name);
    words.class_rank().is_some() || words.names_id()
}

/// Whether whole numbers under this name would be no feature.
pub(crate) fn may_set_apart(name: &str) -> bool {
    let rules = [
        Words::may_name_class,
        Words::may_name_verdict,
        Words::may_name_numbering,
        Words::may_name_code,
        Words::may_name_year,
        Words::may_name_day,
    ];
    let words = Words::of(name);
    rules.iter().any(|rule| rule(&words))
}

/// Whether these are coordinates, components or pixels.
pub(super) fn share_a_unit(names: &[String]) -> bool {
    let stem = |name: &String| name.to_lowercase().replace(|letter: char| !letter.is_alphabetic(), "");
    let stems: Vec<String> = names.iter().map(stem).collect();
    stems == ["x", "y"]
        || stems == ["x", "y", "z"]
        || stems
            .first()
            .is_some_and(|first| SHARED_STEMS.contains(&first.as_str()) && stems.iter().all(|stem| stem == first))
}
