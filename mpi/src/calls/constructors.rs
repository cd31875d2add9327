//! The calls that make a datatype. `C` is the type of their counts.

use crate::prelude::*;
use crate::types::arrays::{self, Dimension};
use crate::types::shape::{Builder, Shape, steps};
use crate::types::{Origin, Recipe, Type};

type New = Variable<DatatypeHandle>;

impl Recipe {
    fn new(combiner: i32, old: &Held<Type>) -> Recipe {
        Recipe { combiner, types: vec![old.clone()], ..Recipe::default() }
    }

    fn integers(mut self, integers: &[i32]) -> Recipe {
        self.integers.extend(integers);
        self
    }

    fn counts<C: Integer>(mut self, counts: &[i64]) -> Recipe {
        match C::LARGE {
            true => self.large_counts.extend(counts),
            false => self.integers.extend(counts.iter().map(|&count| count as i32)),
        }
        self
    }

    fn addresses<C: Integer>(mut self, addresses: &[i64]) -> Recipe {
        if C::LARGE { &mut self.large_counts } else { &mut self.addresses }.extend(addresses);
        self
    }

    /// Strides or displacements, which are in bytes or else in extents.
    fn distances<C: Integer>(self, in_bytes: bool, distances: &[i64]) -> Recipe {
        if in_bytes { self.addresses::<C>(distances) } else { self.counts::<C>(distances) }
    }
}

fn block_length(length: impl Integer) -> Result<usize> {
    length.natural(MPI_ERR_ARG, "length of a block")
}

fn blocks(
    old: &Shape,
    in_bytes: bool,
    displacements: &[i64],
    lengths: impl Iterator<Item = i64>,
) -> Result<Shape> {
    let unit = if in_bytes { 1 } else { old.extent() };
    let mut builder = Builder::default();
    for (&displacement, length) in displacements.iter().zip(lengths).filter(|block| block.1 != 0) {
        builder.add_block(old, steps(displacement, unit)?, block_length(length)?)?;
    }
    Ok(builder.finish())
}

impl<H: Host> Call<H> {
    fn new_type(&self, shape: Shape, recipe: Recipe, new: New) -> Result {
        let origin = Origin::derived(recipe)?;
        let datatype = Type { shape, origin, committed: false.into() };
        self.store(new, self.library.types.insert(self.lane(), datatype)?)
    }

    pub fn type_dup(&self, handle: DatatypeHandle, new: New) -> Result {
        let old = self.datatype(handle)?;
        let origin = Origin::derived(Recipe::new(MPI_COMBINER_DUP, &old))?;
        let copy = Type { shape: old.shape.clone(), origin, committed: old.is_committed().into() };
        let copy = self.library.types.insert(self.lane(), copy)?;
        if let Err(failure) = self.copy_attributes(handle, copy) {
            self.forget(copy);
            self.library.types.remove(copy)?;
            return self.store(new, MPI_DATATYPE_NULL).and(Err(failure));
        }
        self.store(new, copy)
    }

    pub fn type_contiguous<C: Integer>(&self, count: C, old: DatatypeHandle, new: New) -> Result {
        let old = self.datatype(old)?;
        let recipe = Recipe::new(MPI_COMBINER_CONTIGUOUS, &old).counts::<C>(&[count.into()]);
        self.new_type(old.shape.contiguous(count.count()?)?, recipe, new)
    }

    pub fn type_vector<C: Integer, D: Integer, const IN_BYTES: bool>(
        &self,
        count: C,
        length: C,
        stride: D,
        old: DatatypeHandle,
        new: New,
    ) -> Result {
        let old = self.datatype(old)?;
        let step = steps(stride.into(), if IN_BYTES { 1 } else { old.shape.extent() })?;
        let shape = old.shape.contiguous(block_length(length)?)?.repeated(count.count()?, step)?;
        let combiner = if IN_BYTES { MPI_COMBINER_HVECTOR } else { MPI_COMBINER_VECTOR };
        let recipe = Recipe::new(combiner, &old).counts::<C>(&[count.into(), length.into()]);
        self.new_type(shape, recipe.distances::<C>(IN_BYTES, &[stride.into()]), new)
    }

    pub fn type_indexed<C: Integer, D: Integer, const IN_BYTES: bool>(
        &self,
        count: C,
        lengths: Array<C>,
        displacements: Array<D>,
        old: DatatypeHandle,
        new: New,
    ) -> Result {
        let old = self.datatype(old)?;
        let lengths = self.load_numbers(lengths, count.count()?)?;
        let displacements = self.load_numbers(displacements, lengths.len())?;
        let shape = blocks(&old.shape, IN_BYTES, &displacements, lengths.iter().copied())?;
        let combiner = if IN_BYTES { MPI_COMBINER_HINDEXED } else { MPI_COMBINER_INDEXED };
        let recipe = Recipe::new(combiner, &old).counts::<C>(&[count.into()]).counts::<C>(&lengths);
        self.new_type(shape, recipe.distances::<C>(IN_BYTES, &displacements), new)
    }

    pub fn type_indexed_block<C: Integer, D: Integer, const IN_BYTES: bool>(
        &self,
        count: C,
        length: C,
        displacements: Array<D>,
        old: DatatypeHandle,
        new: New,
    ) -> Result {
        let old = self.datatype(old)?;
        let displacements = self.load_numbers(displacements, count.count()?)?;
        let lengths = std::iter::repeat(block_length(length)? as i64);
        let shape = blocks(&old.shape, IN_BYTES, &displacements, lengths)?;
        let combiner =
            if IN_BYTES { MPI_COMBINER_HINDEXED_BLOCK } else { MPI_COMBINER_INDEXED_BLOCK };
        let recipe = Recipe::new(combiner, &old).counts::<C>(&[count.into(), length.into()]);
        self.new_type(shape, recipe.distances::<C>(IN_BYTES, &displacements), new)
    }

    pub fn type_struct<C: Integer>(
        &self,
        count: C,
        lengths: Array<C>,
        displacements: Array<i64>,
        types: Array<DatatypeHandle>,
        new: New,
    ) -> Result {
        let lengths = self.load_numbers(lengths, count.count()?)?;
        let displacements = self.load_all(displacements, lengths.len())?;
        let types = self.load_all(types, lengths.len())?.into_iter();
        let types = types.map(|handle| self.datatype(handle)).collect::<Result<Vec<_>>>()?;
        let mut builder = Builder::default();
        for ((member, &displacement), &length) in types.iter().zip(&displacements).zip(&lengths) {
            builder.add_block(&member.shape, displacement, block_length(length)?)?;
        }
        let recipe = Recipe { combiner: MPI_COMBINER_STRUCT, types, ..Recipe::default() };
        let recipe = recipe.counts::<C>(&[count.into()]).counts::<C>(&lengths);
        self.new_type(builder.finish_padded(), recipe.addresses::<C>(&displacements), new)
    }

    pub fn type_resized<C: Integer>(
        &self,
        old: DatatypeHandle,
        lower: i64,
        extent: i64,
        new: New,
    ) -> Result {
        let old = self.datatype(old)?;
        let recipe = Recipe::new(MPI_COMBINER_RESIZED, &old).addresses::<C>(&[lower, extent]);
        self.new_type(old.shape.clone().resize(lower, extent)?, recipe, new)
    }

    pub fn type_subarray<C: Integer>(
        &self,
        dimensions: i32,
        sizes: Array<C>,
        lengths: Array<C>,
        starts: Array<C>,
        order: i32,
        old: DatatypeHandle,
        new: New,
    ) -> Result {
        let old = self.datatype(old)?;
        let len = dimensions.natural(MPI_ERR_ARG, "number of dimensions")?;
        let sizes = self.load_numbers(sizes, len)?;
        let lengths = self.load_numbers(lengths, len)?;
        let starts = self.load_numbers(starts, len)?;
        let slices = (0..len).map(|at| Dimension::slice(sizes[at], lengths[at], starts[at]));
        let shape = arrays::part(&old.shape, slices.collect::<Result<_>>()?, order)?;
        let recipe = Recipe::new(MPI_COMBINER_SUBARRAY, &old).integers(&[dimensions]);
        let recipe = recipe.counts::<C>(&[sizes, lengths, starts].concat()).integers(&[order]);
        self.new_type(shape, recipe, new)
    }

    pub fn type_darray<C: Integer>(
        &self,
        size: i32,
        rank: i32,
        dimensions: i32,
        sizes: Array<C>,
        distributions: Array<i32>,
        blocks: Array<i32>,
        grid: Array<i32>,
        order: i32,
        old: DatatypeHandle,
        new: New,
    ) -> Result {
        let old = self.datatype(old)?;
        let len = dimensions.natural(MPI_ERR_ARG, "number of dimensions")?;
        let sizes = self.load_numbers(sizes, len)?;
        let distributions = self.load_all(distributions, len)?;
        let (blocks, grid) = (self.load_all(blocks, len)?, self.load_all(grid, len)?);
        if crate::topology::volume(&grid) != Some(size) || !(0..size).contains(&rank) {
            fail!(MPI_ERR_ARG, "a grid of {grid:?} is not {size} processes with a rank {rank}");
        }
        let places = crate::topology::coordinates(&grid, rank);
        let shares = (0..len).map(|at| {
            let (place, processes) = (places[at].into(), grid[at].into());
            Dimension::share(sizes[at], distributions[at], blocks[at], place, processes)
        });
        let shape = arrays::part(&old.shape, shares.collect::<Result<_>>()?, order)?;
        let recipe = Recipe::new(MPI_COMBINER_DARRAY, &old)
            .integers(&[size, rank, dimensions])
            .counts::<C>(&sizes)
            .integers(&[distributions, blocks, grid, vec![order]].concat());
        self.new_type(shape, recipe, new)
    }
}
