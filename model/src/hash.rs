//! A 64-bit hash that is the same in every process, for names, signatures and tokens.

use std::hash::{Hash, Hasher};
use xxhash_rust::xxh3::xxh3_64_with_seed;

struct Chain(u64);

impl Hasher for Chain {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64_with_seed(bytes, self.0);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut chain = Chain(0);
    value.hash(&mut chain);
    chain.0
}
