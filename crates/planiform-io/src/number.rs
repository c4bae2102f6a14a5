//! Numbers in text, where they stand.

/// A one in each byte.
const EACH: u64 = u64::MAX / 255;
/// The most bytes of a number that takes the short way. So many digits fit a double exactly.
const LONGEST: usize = 15;
const POWERS: [u64; LONGEST + 2] = {
    let (mut powers, mut at) = ([1; LONGEST + 2], 1);
    while at < powers.len() {
        powers[at] = 10 * powers[at - 1];
        at += 1;
    }
    powers
};

/// The finite number that `bytes` start with, and its length.
#[inline(always)]
pub(crate) fn leading_number(bytes: &[u8]) -> Option<(f64, usize)> {
    let general = || fast_float2::parse_partial(bytes).ok().filter(|(value, _): &(f64, _)| value.is_finite());
    bytes.first_chunk().and_then(short_decimal).or_else(general)
}

/// One like `-12.345`. A general parser spends most of its time on wrong guesses at the sign and the lengths.
#[inline(always)]
fn short_decimal(bytes: &[u8; 32]) -> Option<(f64, usize)> {
    let word = |at: usize| u64::from_le_bytes(*bytes[at..].first_chunk().expect("the window has room"));
    // Found apart from the value, so that the next number need not wait for that.
    let (head, tail) = (outside(word(0), b'-', b'9'), outside(word(8), b'-', b'9'));
    let length = (u128::from(head) | u128::from(tail) << 64).trailing_zeros() as usize / 8;
    if length > LONGEST || bytes[length] | 0x20 == b'e' {
        return None;
    }
    let sign = usize::from(bytes[0] == b'-');
    let (mut digits, whole) = leading_digits(word(sign));
    let (mut end, mut places) = (sign + whole, 0);
    if bytes[end] == b'.' {
        let (first, count) = leading_digits(word(end + 1));
        let (second, more) = leading_digits(word(end + 1 + count));
        places = count + more;
        (digits, end) = (digits * POWERS[places] + first * POWERS[more] + second, end + 1 + places);
    }
    // Both are exact, so their quotient is rounded correctly.
    let magnitude = digits as i64 as f64 / POWERS[places] as i64 as f64;
    // A minus lacks this bit and a digit has it. The compiler would turn `sign` into a branch.
    let sign_bit = u64::from(!bytes[0] & 0x10) << 59;
    (whole > 0 && end >= length).then(|| (f64::from_bits(magnitude.to_bits() | sign_bit), length))
}

/// The top bit of each byte that is not between `low` and `high`. A carry spoils only those after the first.
#[inline(always)]
fn outside(word: u64, low: u8, high: u8) -> u64 {
    let (below, above) = (word.wrapping_sub(EACH * u64::from(low)), word.wrapping_add(EACH * u64::from(0x7f - high)));
    (below | above | word) & (EACH * 0x80)
}

/// The value and the count of the digits that eight bytes start with. The first byte is the lowest.
#[inline(always)]
pub(crate) fn leading_digits(word: u64) -> (u64, usize) {
    let count = outside(word, b'0', b'9').trailing_zeros() / 8;
    let digits = (word & (EACH * 0xf)).unbounded_shl(64 - 8 * count);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn every_bit_is_that_of_the_standard_parser(
            number in r"-?([0-9]{1,2}|[0-9]{1,10})(\.[0-9]{0,18})?([eE]-?[0-9])?",
            rest in "[-,/: é\n][0-9]{0,60}",
        ) {
            let (value, length) = super::leading_number(format!("{number}{rest}").as_bytes()).unwrap();
            prop_assert_eq!((value.to_bits(), length), (number.parse::<f64>().unwrap().to_bits(), number.len()));
        }
    }
}
