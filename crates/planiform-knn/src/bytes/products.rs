//! The products of rounded rows, for each kind of processor.

use fearless_simd::{i16x32, i32x16, u16x32};
use planiform_core::simd::*;
use planiform_core::tile::{BATCH, PANEL};

use super::BIAS;

/// Words whose products AVX2 sums in 16 bits, one sum for each half of the words, before it widens them.
pub(super) const RUN: usize = 8;

/// The product of each signed query with each biased row of a panel, less what the bias adds.
///
/// A query's words are followed by what takes that away: a word for each run, in two halves, and one for them all.
#[inline(always)]
pub(super) fn products<S: Simd>(simd: S, queries: [&[u32]; BATCH], panel: &[[u32; PANEL]]) -> [[i32; PANEL]; BATCH] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return vnni_products(avx512, queries, panel);
    } else if let Some(avx2) = simd.level().as_avx2() {
        return avx2_products(avx2, queries, panel);
    }
    let mut products = [[0; PANEL]; BATCH];
    // Two queries at a time leave registers for the unpacked panel line.
    for (queries, products) in queries.chunks_exact(2).zip(products.chunks_exact_mut(2)) {
        let mut sums = [[i32x16::splat(simd, start(queries[0])); 2], [i32x16::splat(simd, start(queries[1])); 2]];
        for ((line, &first), &second) in panel.iter().zip(queries[0]).zip(queries[1]) {
            for (query, word) in [first, second].into_iter().enumerate() {
                let word: i16x32<S> = u32x16::splat(simd, word).bitcast();
                let (even, odd) = ((word << 8) >> 8, word >> 8);
                for (half, rows) in line.as_chunks::<LANES>().0.iter().enumerate() {
                    let rows: u16x32<S> = u32x16::load_array_ref(simd, rows).bitcast();
                    sums[query][half] += (rows & 0xff).cast_signed().pairwise_dot_product(even)
                        + (rows >> 8).cast_signed().pairwise_dot_product(odd);
                }
            }
        }
        for (products, [left, right]) in products.iter_mut().zip(sums) {
            left.store_slice(&mut products[..LANES]);
            right.store_slice(&mut products[LANES..]);
        }
    }
    products
}

/// The product of two rows of `words` words, the second of which is followed by a query's others.
#[inline(always)]
pub(super) fn product<S: Simd>(simd: S, left: &[u32], right: &[u32], words: usize) -> i32 {
    let (mut total, mut left, mut right) = (start(right), &left[..words], &right[..words]);
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        let (lefts, rights);
        ((lefts, left), (rights, right)) = (left.as_chunks(), right.as_chunks());
        total += avx2_product(avx2, lefts, rights);
    }
    let [left, right]: [&[i8]; 2] = [bytemuck::cast_slice(left), bytemuck::cast_slice(right)];
    total + left.iter().zip(right).map(|(&left, &right)| (i32::from(left) + BIAS) * i32::from(right)).sum::<i32>()
}

/// What a query's sums start from, if they are 32 bits wide.
#[inline(always)]
fn start(query: &[u32]) -> i32 {
    query[query.len() - 1].cast_signed()
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn vnni_products(avx512: Avx512, queries: [&[u32]; BATCH], panel: &[[u32; PANEL]]) -> [[i32; PANEL]; BATCH] {
        use std::arch::x86_64::{__m512i, _mm512_dpbusd_epi32, _mm512_set1_epi32, _mm512_setzero_si512};

        let (mut queries, mut sums) = (queries, [[_mm512_setzero_si512(); 2]; BATCH]);
        for (query, sums) in queries.iter_mut().zip(&mut sums) {
            *sums = [_mm512_set1_epi32(start(query)); 2];
            *query = &query[..panel.len()];
        }
        for (at, line) in panel.iter().enumerate() {
            let [left, right]: [__m512i; 2] =
                [u32x16::from_slice(avx512, &line[..LANES]).into(), u32x16::from_slice(avx512, &line[LANES..]).into()];
            for (sums, query) in sums.iter_mut().zip(queries) {
                let word = _mm512_set1_epi32(query[at].cast_signed());
                *sums = [_mm512_dpbusd_epi32(sums[0], left, word), _mm512_dpbusd_epi32(sums[1], right, word)];
            }
        }
        bytemuck::cast(sums)
    }
);

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn avx2_products(avx2: Avx2, queries: [&[u32]; BATCH], panel: &[[u32; PANEL]]) -> [[i32; PANEL]; BATCH] {
        use std::arch::x86_64::{
            __m256i, _mm256_add_epi16, _mm256_add_epi32, _mm256_madd_epi16, _mm256_maddubs_epi16, _mm256_set1_epi16,
            _mm256_set1_epi32, _mm256_setzero_si256,
        };

        use fearless_simd::u32x8;

        let (mut words, mut starts) = (queries, queries);
        for query in 0..BATCH {
            words[query] = &queries[query][..panel.len()];
            starts[query] = &queries[query][panel.len()..][..panel.len().div_ceil(RUN)];
        }
        let mut totals = [[_mm256_setzero_si256(); 4]; BATCH];
        for (run, first_word) in (0..panel.len()).step_by(RUN).enumerate() {
            // Twelve sums leave four of the sixteen registers for the rest.
            for first in [0, 2] {
                let mut sums = [[_mm256_setzero_si256(); 2]; BATCH];
                for query in 0..BATCH {
                    sums[query] = [_mm256_set1_epi32(starts[query][run].cast_signed()); 2];
                }
                for at in first_word..panel.len().min(first_word + RUN) {
                    let line = &panel[at][8 * first..];
                    let [left, right]: [__m256i; 2] =
                        [u32x8::from_slice(avx2, &line[..8]).into(), u32x8::from_slice(avx2, &line[8..16]).into()];
                    for (sums, words) in sums.iter_mut().zip(words) {
                        let word = _mm256_set1_epi32(words[at].cast_signed());
                        sums[0] = _mm256_add_epi16(sums[0], _mm256_maddubs_epi16(left, word));
                        sums[1] = _mm256_add_epi16(sums[1], _mm256_maddubs_epi16(right, word));
                    }
                }
                for (totals, sums) in totals.iter_mut().zip(sums) {
                    for (total, sum) in totals[first..].iter_mut().zip(sums) {
                        *total = _mm256_add_epi32(*total, _mm256_madd_epi16(sum, _mm256_set1_epi16(1)));
                    }
                }
            }
        }
        bytemuck::cast(totals)
    }
);

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn avx2_product(avx2: Avx2, left: &[[u32; 8]], right: &[[u32; 8]]) -> i32 {
        use std::arch::x86_64::{
            __m256i, _mm256_add_epi32, _mm256_madd_epi16, _mm256_maddubs_epi16, _mm256_set1_epi16, _mm256_setzero_si256,
        };

        use fearless_simd::u32x8;

        let mut sums = _mm256_setzero_si256();
        for (left, right) in left.iter().zip(right) {
            let [left, right]: [__m256i; 2] =
                [(u32x8::load_array_ref(avx2, left) ^ 0x8080_8080).into(), u32x8::load_array_ref(avx2, right).into()];
            sums = _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_maddubs_epi16(left, right), _mm256_set1_epi16(1)));
        }
        bytemuck::cast::<_, [i32; 8]>(sums).iter().sum()
    }
);
