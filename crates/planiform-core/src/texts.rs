//! Many short strings in one buffer.

use std::fmt;
use std::ops::Index;

/// A list of strings, such as a label for each row. Each takes its bytes and 8 more, and no allocation of its own.
///
/// ```
/// let pets = planiform_core::Texts::from_iter(["cat", "dog"]);
/// assert_eq!((pets.len(), &pets[1]), (2, "dog"));
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    /// The memory that each string takes beside its own bytes.
    pub const OVERHEAD: usize = size_of::<usize>();

    /// The number of strings.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is no string.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The memory that the strings take.
    pub fn bytes(&self) -> u64 {
        (self.joined.len() + self.len() * Self::OVERHEAD) as u64
    }

    /// All strings, end to end.
    pub fn joined(&self) -> &str {
        &self.joined
    }

    /// The string at `index`, if there are that many.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&str> {
        (index < self.len()).then(|| &self[index])
    }

    /// The strings in their order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        (0..self.len()).map(|index| &self[index])
    }

    /// Whether `text` is among them.
    pub fn contains(&self, text: &str) -> bool {
        self.iter().any(|own| own == text)
    }

    /// The strings at `places`, in that order.
    pub fn select(&self, places: impl IntoIterator<Item = usize>) -> Self {
        places.into_iter().map(|place| &self[place]).collect()
    }

    /// Adds a string at the end.
    #[inline]
    pub fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
    }

    /// Adds all of `more` at the end.
    pub fn append(&mut self, more: &Self) {
        let before = self.joined.len();
        self.joined.push_str(&more.joined);
        self.ends.extend(more.ends.iter().map(|end| before + end));
    }

    /// Drops all but the first `len` strings, and keeps the memory.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        if len < self.len() {
            self.joined.truncate(self.start(len));
            self.ends.truncate(len);
        }
    }

    #[inline]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.ends[before])
    }
}

impl Index<usize> for Texts {
    type Output = str;

    #[inline]
    fn index(&self, index: usize) -> &str {
        &self.joined[self.start(index)..self.ends[index]]
    }
}

impl<S: AsRef<str>> Extend<S> for Texts {
    fn extend<I: IntoIterator<Item = S>>(&mut self, texts: I) {
        let texts = texts.into_iter();
        self.ends.reserve(texts.size_hint().0);
        texts.for_each(|text| self.push(text.as_ref()));
    }
}

impl<S: AsRef<str>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut all = Self::default();
        all.extend(texts);
        all
    }
}

impl<const N: usize> PartialEq<[&str; N]> for Texts {
    fn eq(&self, other: &[&str; N]) -> bool {
        self.iter().eq(*other)
    }
}

impl fmt::Debug for Texts {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_list().entries(self.iter()).finish()
    }
}

#[test]
fn texts_keep_their_bounds_through_every_change() {
    let mut texts = Texts::from_iter(["", "né", "x"]);
    texts.append(&Texts::from_iter(["", "yz"]));
    assert_eq!(texts, ["", "né", "x", "", "yz"]);
    texts.truncate(2);
    texts.push("w");
    assert_eq!((texts.joined(), texts.bytes()), ("néw", 28));
    assert_eq!(texts.select([2, 0, 1]), ["w", "", "né"]);
}
