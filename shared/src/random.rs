//! Random streams, named by their place in a study and never by the order of work.

use rand::SeedableRng;

/// The one generator: xoshiro256++, whose output is fixed by its definition.
pub type Generator = rand_xoshiro::Xoshiro256PlusPlus;

/// The name of a stream of random numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(pub u64);

/// What a stream is drawn for. The numbers are part of every result.
#[derive(Clone, Copy, Debug)]
pub enum Stage {
    Shuffle = 0,
    Splits = 1,
    Fold = 2,
    Members = 3,
    Tlbo = 4,
    InnerFolds = 5,
    Swarm = 6,
    Trees = 7,
}

impl Stream {
    /// The root of one permutation of the classes. Permutation 0 is the real classes.
    pub fn permutation(seed: u64, permutation: u32) -> Self {
        Self(seed).child(permutation)
    }

    /// The root of one repeat.
    pub fn repeat(seed: u64, permutation: u32, repeat: u32) -> Self {
        Self::permutation(seed, permutation).stage(Stage::Splits).child(repeat)
    }

    /// The root of one fold, below that of its repeat.
    pub fn fold(self, fold: u32) -> Self {
        self.stage(Stage::Fold).child(fold)
    }

    pub fn stage(self, stage: Stage) -> Self {
        self.child(stage as u32)
    }

    /// An independent stream for the `index`th of something, such as a member.
    pub fn child(self, index: u32) -> Self {
        let name = u128::from(self.0) << 64 | u128::from(index);
        let hash = blake3::hash(&name.to_le_bytes());
        Self(u64::from_le_bytes(std::array::from_fn(|byte| hash.as_bytes()[byte])))
    }

    pub fn generator(self) -> Generator {
        Generator::seed_from_u64(self.0)
    }
}
