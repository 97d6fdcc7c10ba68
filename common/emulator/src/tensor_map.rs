//! Tensor maps, which describe an array in global memory to the TMA, and how it is cut into boxes.

use crate::ptx::Type;

/// The first word of a map. The layout of the words is opaque to a kernel, and is not a GPU's.
const MAGIC: u64 = u64::from_le_bytes(*b"tensrmap");
const MAX_RANK: usize = 5;

/// The types in the order of `CUtensorMapDataType`.
const TYPES: [&str; 10] = ["u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f64", "bf16"];

/// The arguments of `cuTensorMapEncodeTiled`. Each list starts with the innermost dimension, and has 1 for
/// those that the map lacks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TensorMap {
    /// A `CUtensorMapDataType`.
    pub data_type: u32,
    /// How many dimensions it has.
    pub rank: u32,
    /// Of the first element.
    pub address: u64,
    /// In elements.
    pub sizes: [u64; MAX_RANK],
    /// In bytes, from the second dimension on.
    pub strides: [u64; MAX_RANK - 1],
    /// The size of a box.
    pub box_sizes: [u32; MAX_RANK],
    /// A `CUtensorMapSwizzle`.
    pub swizzle: u32,
}

/// Where a byte of shared memory goes under a swizzle of rows that are 16 (none), 32, 64 or 128 bytes wide.
pub(crate) fn swizzle(offset: usize, width: usize) -> usize {
    offset ^ (offset >> 3 & (width - 16))
}

impl TensorMap {
    /// Its 128 bytes, or the rule that it breaks.
    pub fn encode(&self) -> Result<[u64; 16], String> {
        self.check()?;
        let mut words = [0; 16];
        let settings = [self.data_type, self.rank, self.swizzle].map(u64::from);
        let boxes = self.box_sizes.iter().rev().fold(0, |all, &side| all << 12 | u64::from(side));
        let all = [MAGIC, self.address, boxes]
            .into_iter()
            .chain(settings)
            .chain(self.sizes)
            .chain(self.strides);
        words.iter_mut().zip(all).for_each(|(word, value)| *word = value);
        Ok(words)
    }

    /// `None` unless these are the bytes of a map.
    pub(crate) fn decode(words: [u64; 16]) -> Option<Self> {
        let [magic, address, boxes, data_type, rank, swizzle, lists @ ..] = words;
        let map = Self {
            data_type: data_type as u32,
            rank: rank as u32,
            address,
            sizes: *lists.first_chunk()?,
            strides: *lists[MAX_RANK..].first_chunk()?,
            box_sizes: std::array::from_fn(|axis| (boxes >> (12 * axis) & 0xfff) as u32),
            swizzle: swizzle as u32,
        };
        (magic == MAGIC && map.check().is_ok()).then_some(map)
    }

    fn check(&self) -> Result<(), &'static str> {
        let require = |holds: bool, rule| if holds { Ok(()) } else { Err(rule) };
        require((1..=MAX_RANK as u32).contains(&self.rank), "a map has from 1 to 5 dimensions")?;
        require((self.data_type as usize) < TYPES.len(), "the emulator has no map of this type")?;
        require(self.swizzle <= 3, "the emulator has no such swizzle")?;
        require(self.address.is_multiple_of(16), "the address must be a multiple of 16")?;
        require(
            self.sizes.iter().all(|it| (1..=1 << 32).contains(it)),
            "each size must be from 1 to 2^32",
        )?;
        require(
            self.strides[..self.rank as usize - 1]
                .iter()
                .all(|&it| it.is_multiple_of(16) && it < 1 << 40),
            "each stride must be a multiple of 16 bytes, and below 2^40",
        )?;
        require(
            self.box_sizes.iter().all(|it| (1..=256).contains(it)),
            "a box's sides must be from 1 to 256",
        )?;
        require(
            self.row_bytes().is_multiple_of(16),
            "a box's rows must be a multiple of 16 bytes",
        )?;
        require(
            self.swizzle == 0 || self.row_bytes() == self.swizzle_width(),
            "a box's rows must be no wider than the swizzle, and on the emulator as wide",
        )?;
        require(self.box_bytes() <= 228 << 10, "a box must fit in shared memory")
    }

    pub(crate) fn element(&self) -> Type {
        Type::named(TYPES[self.data_type as usize]).expect("each is a type")
    }

    pub(crate) fn swizzle_width(&self) -> usize {
        16 << self.swizzle
    }

    pub(crate) fn row_bytes(&self) -> usize {
        (self.box_sizes[0] * self.element().bytes()) as usize
    }

    pub(crate) fn box_bytes(&self) -> usize {
        self.box_sizes[1..].iter().fold(self.row_bytes(), |bytes, &side| bytes * side as usize)
    }

    /// For each row of the box at `corner` that is inside the array: the address, the offset in the box and
    /// the bytes of the part that is. The array's rows count as a multiple of `grain` bytes.
    pub(crate) fn rows(
        &self,
        corner: [i64; MAX_RANK],
        grain: u64,
    ) -> impl Iterator<Item = (u64, usize, usize)> {
        let (element, row_bytes) = (self.element().bytes(), self.row_bytes());
        let length = (self.sizes[0] * u64::from(element)).next_multiple_of(grain).cast_signed();
        let left = corner[0] * i64::from(element);
        let inside = left.max(0)..length.min(left + row_bytes as i64);
        let rows = if inside.is_empty() { 0 } else { self.box_bytes() / row_bytes };
        (0..rows).filter_map(move |row| {
            let (mut address, mut rest) =
                (self.address.wrapping_add_signed(inside.start), row as i64);
            for (axis, start) in corner.into_iter().enumerate().skip(1) {
                let side = i64::from(self.box_sizes[axis]);
                let index =
                    u64::try_from(start + rest % side).ok().filter(|&it| it < self.sizes[axis])?;
                (address, rest) =
                    (address.wrapping_add(index.wrapping_mul(self.strides[axis - 1])), rest / side);
            }
            Some((
                address,
                row * row_bytes + (inside.start - left) as usize,
                (inside.end - inside.start) as usize,
            ))
        })
    }
}
