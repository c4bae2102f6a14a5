//! Large buffers.

use std::ops::{Deref, DerefMut};

use bytemuck::Zeroable;

#[cfg(target_os = "linux")]
const HUGE_PAGE: usize = 2 << 20;

/// A zero-filled vector whose pages are touched only when first written.
///
/// On Linux it asks for huge pages: faulting a large buffer in 4 KB at a time costs as much as the work done on it.
pub fn zeroed<T: Zeroable>(len: usize) -> Vec<T> {
    let mut buffer = bytemuck::zeroed_vec(len);
    prefer_huge_pages(&mut buffer);
    buffer
}

/// An empty vector with room for `len` values, in the same kind of memory.
pub fn with_room<T>(len: usize) -> Vec<T> {
    let mut buffer = Vec::with_capacity(len);
    prefer_huge_pages(buffer.spare_capacity_mut());
    buffer
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn prefer_huge_pages<T>(buffer: &mut [T]) {
    if size_of_val(buffer) < 2 * HUGE_PAGE {
        return;
    }
    let start = buffer.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = (size_of_val(buffer) - skipped) / HUGE_PAGE * HUGE_PAGE;
    // SAFETY: the range lies inside `buffer`, and this advice changes no byte of it. A refusal only costs speed.
    unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}

/// A zero-filled buffer that starts on a cache line, so that no vector load straddles two.
#[derive(Debug)]
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Zeroable> Aligned<T> {
    /// Allocates `len` zeros. An over-aligned `Vec` would be cleared eagerly, on one thread.
    pub fn zeroed(len: usize) -> Self {
        const CACHE_LINE: usize = 64;
        let spare = CACHE_LINE / size_of::<T>();
        let mut storage = zeroed::<T>(len + spare);
        let start = storage.as_ptr().align_offset(CACHE_LINE).min(spare);
        storage.truncate(start + len);
        Self { storage, start }
    }

    /// Drops all but the first `len` values.
    pub fn truncate(&mut self, len: usize) {
        self.storage.truncate(self.start + len);
    }

    /// The first `len` values, for use as scratch: what they hold is unspecified.
    pub fn scratch(&mut self, len: usize) -> &mut [T] {
        if self.len() < len {
            *self = Self::zeroed(len + len / 2);
        }
        &mut self[..len]
    }
}

impl<T> Default for Aligned<T> {
    fn default() -> Self {
        Self { storage: Vec::new(), start: 0 }
    }
}

impl<T: Zeroable + Copy> Clone for Aligned<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::zeroed(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}
