//! `MPI_Status`, and how a call that completes an operation fills one.

use crate::prelude::*;
use std::mem::offset_of;

/// C's layout. Only calls that complete several requests set `error`.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct RawStatus {
    source: i32,
    tag: i32,
    error: i32,
    bytes: i64,
    cancelled: i32,
    unused: [i32; 2],
}

pub const SOURCE: usize = offset_of!(RawStatus, source);
pub const TAG: usize = offset_of!(RawStatus, tag);
pub const ERROR: usize = offset_of!(RawStatus, error);
pub const BYTES: usize = offset_of!(RawStatus, bytes);
pub const CANCELLED: usize = offset_of!(RawStatus, cancelled);

/// One status or several, or null if the program ignores them.
pub type Statuses = Array<RawStatus>;

/// How an operation ended.
#[derive(Clone, Debug)]
pub struct Status {
    pub source: i32,
    pub tag: i32,
    pub bytes: usize,
    pub cancelled: bool,
    pub error: Option<transom_runtime::Error>,
}

impl Status {
    pub const EMPTY: Status = Status::of(MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    pub const NO_PROCESS: Status = Status::of(MPI_PROC_NULL, MPI_ANY_TAG, 0);

    pub const fn of(source: i32, tag: i32, bytes: usize) -> Status {
        Status { source, tag, bytes, cancelled: false, error: None }
    }

    #[inline(always)]
    pub fn result(&self) -> Result {
        self.error.as_ref().map_or(Ok(()), |error| Err(error.clone().into()))
    }
}

impl<H: Host> Call<H> {
    #[inline(always)]
    fn store_status(&self, into: Statuses, index: usize, status: &Status) -> Result {
        if into.is_null() {
            return Ok(());
        }
        let into = into.at(index)?;
        self.store(into.field(SOURCE), status.source)?;
        self.store(into.field(TAG), status.tag)?;
        self.store(into.field(BYTES), status.bytes as i64)?;
        self.store(into.field(CANCELLED), i32::from(status.cancelled))
    }

    /// Ends a call that completes one operation.
    #[inline(always)]
    pub fn report(&self, into: Statuses, status: &Status) -> Result {
        self.store_status(into, 0, status)?;
        status.result()
    }

    /// Ends a call that completes several operations.
    pub fn report_all(&self, into: Statuses, statuses: &[Status]) -> Result {
        let all = statuses.iter().try_for_each(Status::result);
        for (index, status) in statuses.iter().enumerate() {
            self.store_status(into, index, status)?;
            if all.is_err() && !into.is_null() {
                let code = status.result().map_or_else(|failure| failure.class(), |()| MPI_SUCCESS);
                self.store(into.at(index)?.field(ERROR), code)?;
            }
        }
        all.map_err(|failure| failure.with_class(MPI_ERR_IN_STATUS))
    }
}
