//! Datatypes, and the buffers that they describe.

pub mod arrays;
pub mod buffer;
pub mod layout;
pub mod predefined;
pub mod shape;
pub mod signature;
#[cfg(test)]
mod tests;

use crate::constants::*;
use crate::failure::{Result, fail};
use crate::handles::DatatypeHandle;
use crate::registry::Held;
use crate::{Call, Host};
use shape::Shape;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Type {
    pub shape: Shape,
    pub origin: Origin,
    pub committed: AtomicBool,
}

#[derive(Clone)]
pub enum Origin {
    Predefined(predefined::Named),
    Derived(Arc<Recipe>),
}

/// The arguments of a constructor, as `MPI_Type_get_contents` gives them.
#[derive(Default)]
pub struct Recipe {
    pub combiner: i32,
    pub integers: Vec<i32>,
    pub addresses: Vec<i64>,
    pub large_counts: Vec<i64>,
    pub types: Vec<Held<Type>>,
    /// The longest chain of constructors that ends with this one.
    pub depth: usize,
    /// Whether any of them took displacements in bytes.
    pub has_addresses: bool,
}

/// Datatypes are dropped by recursion, so this bounds the stack.
const MAX_DEPTH: usize = 1024;

impl Origin {
    /// Completes a `recipe` with what follows from its older types.
    pub fn derived(recipe: Recipe) -> Result<Origin> {
        let older = || recipe.types.iter().filter_map(|old| old.recipe());
        let depth = 1 + older().map(|old| old.depth).max().unwrap_or(0);
        if depth > MAX_DEPTH {
            fail!(MPI_ERR_TYPE, "datatypes may nest at most {MAX_DEPTH} deep");
        }
        let in_bytes = [
            MPI_COMBINER_HVECTOR,
            MPI_COMBINER_HINDEXED,
            MPI_COMBINER_HINDEXED_BLOCK,
            MPI_COMBINER_STRUCT,
        ];
        let has_addresses =
            in_bytes.contains(&recipe.combiner) || older().any(|old| old.has_addresses);
        Ok(Origin::Derived(Arc::new(Recipe { depth, has_addresses, ..recipe })))
    }
}

impl Type {
    /// Whether some constructor of it took displacements in bytes.
    pub fn has_addresses(&self) -> bool {
        self.recipe().is_some_and(|recipe| recipe.has_addresses)
    }

    fn recipe(&self) -> Option<&Recipe> {
        if let Origin::Derived(recipe) = &self.origin { Some(recipe) } else { None }
    }

    #[inline]
    pub fn named(&self) -> Option<&predefined::Named> {
        match &self.origin {
            Origin::Predefined(named) => Some(named),
            Origin::Derived(_) => None,
        }
    }

    #[inline]
    pub fn is_committed(&self) -> bool {
        // The flag guards no data, so it pairs with nothing.
        self.committed.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn check_committed(&self) -> Result {
        if !self.is_committed() {
            fail!(MPI_ERR_TYPE, "the datatype has not been committed");
        }
        Ok(())
    }
}

impl<H: Host> Call<H> {
    /// A datatype that may be kept.
    pub fn datatype(&self, handle: DatatypeHandle) -> Result<Held<Type>> {
        match predefined::find(handle) {
            Some(datatype) => Ok(Held::Borrowed(datatype)),
            None => self.library.types.get(handle).map(Held::Counted),
        }
    }

    /// A datatype for this call alone, which must not wait for another thread.
    #[inline]
    pub fn peek_datatype(&self, handle: DatatypeHandle) -> Result<Held<Type>> {
        match predefined::find(handle) {
            Some(datatype) => Ok(Held::Borrowed(datatype)),
            None => self.library.types.peek(handle),
        }
    }
}
