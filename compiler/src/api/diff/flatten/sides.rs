//! The two sides of a comparison, and a value for each.

use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum WhichSide {
    Old,
    New,
}

impl WhichSide {
    pub fn other(self) -> Self {
        match self {
            Self::Old => Self::New,
            Self::New => Self::Old,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BothSides<T> {
    pub old: T,
    pub new: T,
}

impl<T> BothSides<T> {
    /// Makes the old side's value, and then the new side's.
    pub fn from_fn(mut value_of: impl FnMut(WhichSide) -> T) -> Self {
        Self { old: value_of(WhichSide::Old), new: value_of(WhichSide::New) }
    }

    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> BothSides<U> {
        BothSides { old: convert(self.old), new: convert(self.new) }
    }
}

impl<T> Index<WhichSide> for BothSides<T> {
    type Output = T;

    fn index(&self, side: WhichSide) -> &T {
        match side {
            WhichSide::Old => &self.old,
            WhichSide::New => &self.new,
        }
    }
}

impl<T> IndexMut<WhichSide> for BothSides<T> {
    fn index_mut(&mut self, side: WhichSide) -> &mut T {
        match side {
            WhichSide::Old => &mut self.old,
            WhichSide::New => &mut self.new,
        }
    }
}
