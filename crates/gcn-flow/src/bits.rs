//! Sets that are kept as the bits of a number.

/// The positions of the set bits, from the lowest.
#[inline]
pub fn ones(set: impl Into<u128>) -> impl Iterator<Item = usize> {
    let mut set = set.into();
    std::iter::from_fn(move || {
        let position = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(position)
    })
}
