//! The types that arrays on disk hold, and their conversion.

use std::fmt::Display;

use bytemuck::Pod;
use half::{bf16, f16};
use planiform_core::Texts;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    Float,
    /// bfloat16.
    BrainFloat,
    Signed,
    Unsigned,
    /// Zero-padded UTF-32.
    Unicode,
    /// Zero-padded bytes.
    Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Element {
    pub(crate) class: Class,
    pub(crate) size: usize,
    pub(crate) big_endian: bool,
}

/// A type that any number on disk can be converted to.
pub(crate) trait Value: Pod + Display + Send + Sync {
    const NATIVE: Element;
    fn from_float(value: f64) -> Self;
    fn from_integer(value: i128) -> Self;
    fn is_finite(self) -> bool;
}

macro_rules! values {
    ($($type:ty: $class:ident, $is_finite:expr;)*) => {$(
        impl Value for $type {
            const NATIVE: Element = Element::native(Class::$class, size_of::<Self>());
            fn from_float(value: f64) -> Self {
                value as Self
            }
            fn from_integer(value: i128) -> Self {
                value as Self
            }
            fn is_finite(self) -> bool {
                $is_finite(self)
            }
        }
    )*};
}

values! {
    f32: Float, f32::is_finite;
    f64: Float, f64::is_finite;
    i64: Signed, |_| true;
    i128: Signed, |_| true;
}

/// An index. One that does not fit becomes one that no matrix has.
impl Value for u32 {
    const NATIVE: Element = Element::native(Class::Unsigned, size_of::<Self>());
    fn from_float(_: f64) -> Self {
        Self::MAX
    }
    fn from_integer(value: i128) -> Self {
        value.try_into().unwrap_or(Self::MAX)
    }
    fn is_finite(self) -> bool {
        true
    }
}

impl Element {
    pub(crate) const fn native(class: Class, size: usize) -> Self {
        Self { class, size, big_endian: cfg!(target_endian = "big") }
    }

    pub(crate) fn is_number(self) -> bool {
        self.is_integer() || matches!((self.class, self.size), (Class::Float, 2 | 4 | 8) | (Class::BrainFloat, 2))
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!((self.class, self.size), (Class::Signed | Class::Unsigned, 1 | 2 | 4 | 8))
    }

    /// Whether `f32` holds every value exactly.
    pub(crate) fn fits_f32(self) -> bool {
        self.size <= if self.class == Class::Float { 4 } else { 2 }
    }

    /// About the most memory that a value takes while it becomes text. A number has up to three digits for a byte.
    pub(crate) fn bytes_as_text(self) -> usize {
        Texts::OVERHEAD + if self.is_number() { size_of::<i128>() + 3 * self.size } else { 2 * self.size }
    }

    /// Converts numbers, using `bytes` as scratch space.
    pub(crate) fn decode<T: Value>(self, bytes: &mut [u8], values: &mut [T]) {
        fn each<const N: usize, T>(bytes: &[u8], values: &mut [T], convert: impl Fn([u8; N]) -> T) {
            values.iter_mut().zip(bytes.as_chunks().0).for_each(|(value, bytes)| *value = convert(*bytes));
        }
        macro_rules! convert {
            ($from:ident, $type:ty) => {
                each(bytes, values, |bytes| T::$from(<$type>::from_le_bytes(bytes).into()))
            };
        }
        if self.big_endian && self.size > 1 {
            bytes.chunks_exact_mut(self.size).for_each(<[u8]>::reverse);
        }
        match (self.class, self.size) {
            (Class::BrainFloat, _) => convert!(from_float, bf16),
            (Class::Float, 2) => convert!(from_float, f16),
            (Class::Float, 4) => convert!(from_float, f32),
            (Class::Float, _) => convert!(from_float, f64),
            (Class::Signed, 1) => convert!(from_integer, i8),
            (Class::Signed, 2) => convert!(from_integer, i16),
            (Class::Signed, 4) => convert!(from_integer, i32),
            (Class::Signed, _) => convert!(from_integer, i64),
            (_, 1) => convert!(from_integer, u8),
            (_, 2) => convert!(from_integer, u16),
            (_, 4) => convert!(from_integer, u32),
            (_, _) => convert!(from_integer, u64),
        }
    }

    /// Converts one string.
    pub(crate) fn decode_text(self, bytes: &[u8]) -> String {
        let code = if self.big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let letter = |bytes: &[u8; 4]| char::from_u32(code(*bytes)).unwrap_or(char::REPLACEMENT_CHARACTER);
        let padded: String = match self.class {
            Class::Unicode => bytes.as_chunks().0.iter().map(letter).collect(),
            _ => String::from_utf8_lossy(bytes).into(),
        };
        padded.trim_end_matches('\0').into()
    }
}
