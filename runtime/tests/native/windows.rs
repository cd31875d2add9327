//! A window of any flavour behind one interface, so that each test covers all four.

use crate::{Backend, Comm};
use transom_runtime::backend::Flavour;
use transom_runtime::{Buffer, Primitive, Rank, Result, Window};

pub const FLAVOURS: [Flavour; 4] =
    [Flavour::Allocated, Flavour::Shared, Flavour::Created, Flavour::Dynamic];

pub struct AnyWindow<T: Primitive> {
    pub window: Window<Backend, T>,
    /// This rank's elements.
    pub local: Buffer<Backend, T>,
    /// The displacement of each rank's first element.
    starts: Vec<u64>,
}

impl<T: Primitive> AnyWindow<T> {
    /// A window with `len` zeroes on each rank.
    pub fn new(comm: &Comm, flavour: Flavour, len: usize) -> Result<Self> {
        let mut start = 0;
        let (window, own) = match flavour {
            Flavour::Allocated => (comm.allocate(len)?, None),
            Flavour::Shared => (comm.allocate_shared(len)?, None),
            Flavour::Created => {
                let own = comm.buffer(len)?;
                (comm.create(&own)?, Some(own))
            }
            Flavour::Dynamic => {
                let (window, own) = (comm.create_dynamic()?, comm.buffer(len)?);
                start = window.attach(&own)?.0 as u64;
                (window, Some(own))
            }
        };
        let local = own.unwrap_or_else(|| window.local().clone());
        Ok(AnyWindow { window, local, starts: comm.allgather(start)? })
    }

    /// The displacement of element `index` on `rank`.
    pub fn at(&self, rank: Rank, index: usize) -> usize {
        self.starts[rank.0] as usize + index
    }

    pub fn contents(&self) -> Vec<T> {
        self.local.all().to_vec()
    }
}

/// Runs `body` on a new window of each flavour.
pub fn each_flavour<T: Primitive>(
    comm: &Comm,
    len: usize,
    mut body: impl FnMut(&AnyWindow<T>) -> Result<()>,
) -> Result<()> {
    FLAVOURS.into_iter().try_for_each(|flavour| {
        if comm.rank() == Rank(0) {
            println!("on a {flavour} window");
        }
        let any = AnyWindow::new(comm, flavour, len)?;
        body(&any)?;
        any.window.free()
    })
}
