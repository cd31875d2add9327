//! A fault goes wrong only where the original did.

use crate::{Body, NONE};
use transom_model::{Fault, Program, Settings, explore};
use transom_runtime::{LockType, Rank};

fn spares(fault: Fault, body: impl Body) {
    explore(&Program::new(2, body), &Settings { fault: Some(fault), ..Settings::default() })
        .assert_verified();
}

#[test]
fn an_unlock_that_no_reader_waits_for_loses_none() {
    spares(Fault::UnlockStoresZero, |comm| {
        let (window, reads) = (comm.allocate::<u8>(1)?, comm.rank() == Rank(0));
        for _ in 0..2 {
            if reads {
                window.lock(0, LockType::Shared, NONE).and(comm.barrier())?;
            } else {
                comm.barrier().and(window.lock(0, LockType::Exclusive, NONE))?;
            }
            window.unlock(0).and(comm.barrier())?;
        }
        window.free()
    });
}
