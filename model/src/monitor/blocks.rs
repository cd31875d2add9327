//! Which buffer or window an address belongs to.

use crate::finding::Bytes;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use transom_runtime::Rank;

pub struct Block {
    end: usize,
    name: Arc<str>,
    owner: Rank,
    /// Tells it from others in the signature of a loop's round.
    pub identity: u64,
    /// Other ranks can reach it.
    pub exposed: bool,
}

/// A block stays until its addresses are used again, so that a late finding can still name it.
#[derive(Default)]
pub struct Blocks(BTreeMap<usize, Block>);

impl Blocks {
    pub fn add(
        &mut self,
        range: Range<usize>,
        name: Arc<str>,
        owner: Rank,
        identity: u64,
        exposed: bool,
    ) {
        if range.is_empty() {
            return;
        }
        while let Some((&start, _)) =
            self.0.range(..range.end).next_back().filter(|(_, old)| old.end > range.start)
        {
            self.0.remove(&start);
        }
        self.0.insert(range.start, Block { end: range.end, name, owner, identity, exposed });
    }

    pub fn expose(&mut self, range: Range<usize>) {
        if let Some((_, block)) =
            self.0.range_mut(..=range.start).next_back().filter(|_| !range.is_empty())
        {
            block.exposed = true;
        }
    }

    /// The block that holds `address`, and the offset in it.
    pub fn find(&self, address: usize) -> (&Block, usize) {
        let found = self.0.range(..=address).next_back().filter(|(_, block)| address < block.end);
        let (start, block) =
            found.expect("all that a program can reach is in a block of this execution");
        (block, address - start)
    }

    pub fn bytes(&self, range: Range<usize>) -> Bytes {
        let (block, start) = self.find(range.start);
        Bytes { name: block.name.clone(), owner: block.owner, range: start..start + range.len() }
    }
}
