//! The descriptor of a tensor copy: which tile of a tensor, and where it lies in LDS.

use crate::machine::fault::{Fallible, Fault};

/// The words of its four groups, one after the other.
pub struct Words(pub [u32; 20]);

/// The first word of each group, and the end of the last.
pub const GROUPS: [usize; 5] = [0, 4, 12, 16, 20];

/// The type of resource that a descriptor must say it is.
const IMAGE: u64 = 2;

impl Words {
    fn field(&self, group: usize, first_bit: usize, bits: usize) -> u64 {
        let words = self.0[GROUPS[group] + first_bit / 32..].iter().take(3);
        let wide = words.rev().fold(0, |high, &word| high << 32 | u128::from(word));
        (wide >> (first_bit % 32)) as u64 & ((1 << bits) - 1)
    }

    fn flag(&self, group: usize, bit: usize) -> bool {
        self.field(group, bit, 1) != 0
    }
}

/// All counts are in elements.
#[derive(Clone, Copy)]
pub struct Dimension {
    pub tile: u64,
    /// From the tile's start to the tensor's end.
    pub tensor: u64,
    pub stride: u64,
}

/// LDS skips `amount` bytes after each `interval`.
#[derive(Clone, Copy)]
pub struct Padding {
    pub interval: u64,
    pub amount: u64,
}

/// The tile is copied `count` times, and these many elements further on each time.
pub struct Iteration {
    pub count: u64,
    pub global_step: u64,
    pub lds_step: u64,
}

pub struct Descriptor {
    pub global: u64,
    pub lds: u64,
    pub element_size: u64,
    /// From the innermost. There is at least one.
    pub dimensions: Vec<Dimension>,
    /// The rows that stand for those of the second dimension.
    pub gathered: Option<Vec<u64>>,
    pub iteration: Iteration,
    pub padding: Option<Padding>,
    /// The barrier in LDS at which the copy arrives when it is done.
    pub barrier: Option<u64>,
}

impl Descriptor {
    /// `None` if it is turned off.
    pub fn new(words: &Words) -> Fallible<Option<Descriptor>> {
        let count = words.field(0, 0, 3);
        let kind = words.field(0, 126, 2);
        // Kernels clear the type to drop a copy that would start before their tensor.
        if count == 0 || kind == 0 {
            return Ok(None);
        }
        if count != 1 || kind != IMAGE {
            return Err(Fault::unsupported("has a descriptor whose count or type is not that of a plain copy"));
        }
        let gathers = words.flag(0, 31);
        let iterates = !gathers && words.flag(1, 19);
        let mut dimensions = vec![
            Dimension { tile: words.field(1, 112, 16), tensor: words.field(1, 48, 32), stride: 1 },
            Dimension {
                tile: words.field(1, 128, 16),
                tensor: words.field(1, 80, 32),
                stride: words.field(1, 160, 48),
            },
            Dimension { tile: words.field(1, 144, 16), tensor: words.field(2, 0, 32), stride: words.field(1, 208, 48) },
            Dimension { tile: words.field(2, 112, 16), tensor: words.field(2, 32, 32), stride: words.field(2, 64, 48) },
            Dimension { tile: words.field(3, 80, 16), tensor: words.field(3, 48, 32), stride: words.field(3, 0, 48) },
        ];
        let mut iteration = Iteration { count: 1, global_step: 0, lds_step: 0 };
        if iterates {
            let Dimension { tile, tensor, stride } = dimensions[3];
            iteration = Iteration { count: tile + 1, global_step: stride, lds_step: tensor };
            dimensions.truncate(3);
        }
        let mut gathered = None;
        if gathers {
            gathered = Some(gathered_rows(words, dimensions[1].tile as usize)?);
            dimensions.truncate(2);
        } else {
            dimensions.truncate(1 + dimensions.iter().rposition(|dimension| dimension.tile != 0).unwrap_or(0));
        }
        let padding = Padding { interval: 8 << words.field(1, 22, 3), amount: 4 * (words.field(1, 25, 7) + 1) };
        Ok(Some(Descriptor {
            global: words.field(0, 64, 57),
            lds: words.field(0, 32, 32),
            element_size: 1 << words.field(1, 16, 2),
            dimensions,
            gathered,
            iteration,
            padding: words.flag(1, 20).then_some(padding),
            barrier: words.flag(1, 18).then_some(8 * words.field(1, 32, 16)),
        }))
    }

    /// In all iterations together.
    pub fn bytes(&self) -> u64 {
        let tiles = self.dimensions.iter().map(|dimension| dimension.tile);
        tiles.fold(self.element_size * self.iteration.count, u64::saturating_mul)
    }

    /// How many rows a tile has.
    pub fn rows(&self) -> u64 {
        self.dimensions[1..].iter().map(|dimension| dimension.tile).product()
    }

    /// The address of a tile's row, and how many of its elements are inside the tensor.
    pub fn row(&self, iteration: u64, mut row: u64) -> (u64, u64) {
        let mut offset = iteration * self.iteration.global_step;
        let mut origins = [0; 5];
        let mut rest = offset;
        for (origin, dimension) in origins.iter_mut().zip(&self.dimensions).rev() {
            *origin = rest.checked_div(dimension.stride).unwrap_or(0);
            rest -= *origin * dimension.stride;
        }
        let mut inside = self.dimensions[0].tensor.saturating_sub(origins[0]).min(self.dimensions[0].tile);
        for (dimension, origin) in self.dimensions.iter().zip(origins).skip(1) {
            let index = match &self.gathered {
                Some(rows) => rows[row as usize],
                None => row % dimension.tile,
            };
            row /= dimension.tile;
            offset = offset.wrapping_add(index.wrapping_mul(dimension.stride));
            if origin + index >= dimension.tensor {
                inside = 0;
            }
        }
        (self.global.wrapping_add(offset.wrapping_mul(self.element_size)), inside)
    }
}

/// Their numbers fill the last two groups.
fn gathered_rows(words: &Words, count: usize) -> Fallible<Vec<u64>> {
    let bits = if words.flag(0, 30) { 32 } else { 16 };
    if count * bits > 256 {
        return Err(Fault::unsupported("gathers more rows than its descriptor can name"));
    }
    Ok((0..count).map(|index| words.field(2, index * bits, bits)).collect())
}
