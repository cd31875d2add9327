//! The calls that read or set a status.

use crate::prelude::*;
use crate::status::{BYTES, CANCELLED, RawStatus};

impl<H: Host> Call<H> {
    pub fn get_count<C: Integer, const BASIC: bool>(
        &self,
        status: Variable<RawStatus>,
        datatype: DatatypeHandle,
        count: Variable<C>,
    ) -> Result {
        let shape = &self.peek_datatype(datatype)?.shape;
        let bytes = self.load::<i64>(status.field(BYTES)).natural(MPI_ERR_ARG, "status's size")?;
        let found = match bytes {
            0 => Some(0),
            _ if BASIC => shape.elements_in(bytes),
            _ => bytes.is_multiple_of(shape.size).then(|| bytes / shape.size),
        };
        self.store(count, C::or_undefined(found.map_or(MPI_UNDEFINED.into(), |n| n as i64)))
    }

    pub fn status_set_elements<C: Integer>(
        &self,
        status: Variable<RawStatus>,
        datatype: DatatypeHandle,
        count: C,
    ) -> Result {
        self.store(status.field(BYTES), self.datatype(datatype)?.shape.bytes_in(count.count()?)?)
    }

    pub fn status_get<const FIELD: usize>(
        &self,
        status: Variable<RawStatus>,
        value: Variable<i32>,
    ) -> Result {
        self.store(value, self.load(status.field(FIELD)))
    }

    pub fn status_set<const FIELD: usize>(
        &self,
        status: Variable<RawStatus>,
        value: i32,
    ) -> Result {
        self.store(status.field(FIELD), value)
    }

    pub fn test_cancelled(&self, status: Variable<RawStatus>, flag: Variable<i32>) -> Result {
        self.status_get::<CANCELLED>(status, flag)
    }

    pub fn status_set_cancelled(&self, status: Variable<RawStatus>, flag: i32) -> Result {
        self.status_set::<CANCELLED>(status, (flag != 0).into())
    }
}
