//! Gathers a value from every rank, for the collective calls that need one.
//!
//! The values go twice round the ring, so each rank hears from one other only, and there is just
//! one order in which things can happen.

use super::mailbox::Wanted;
use super::{Protocols, decode, encode};
use crate::backend::Flavour;
use crate::platform::Platform;
use crate::{Error, Rank, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Ranks that disagree on this would read each other's values wrongly.
#[derive(Clone, Copy)]
pub(super) enum Collective {
    Allgather,
    Create(Flavour),
}

impl Collective {
    fn code(self) -> u8 {
        match self {
            Collective::Allgather => u8::MAX,
            Collective::Create(flavour) => flavour as u8,
        }
    }
}

impl<P: Platform> Protocols<P> {
    /// Gives every rank all ranks' `mine`, and what the last rank makes of them. If any rank
    /// fails, all do.
    pub(super) fn agree<T, U>(
        &self,
        call: Collective,
        mine: Result<T>,
        decide: impl FnOnce(&[T]) -> Result<U>,
    ) -> Result<(Vec<T>, U)>
    where
        T: Serialize + DeserializeOwned,
        U: Serialize + DeserializeOwned,
    {
        let (Rank(rank), size) = (self.rank, self.size);
        let blame = |error: Error| format!("on {}: {error}", self.rank);
        let before = if rank == 0 { Ok(Vec::new()) } else { self.hear::<Vec<T>>(call) };
        let all = before.and_then(|mut all| {
            all.push(mine.map_err(blame)?);
            Ok(all)
        });
        let decision = if rank + 1 == size {
            all.and_then(|all| decide(&all).map(|decided| (all, decided)).map_err(blame))
        } else {
            self.tell(call, &all);
            self.hear(call)
        };
        if size > 1 && rank + 2 != size {
            self.tell(call, &decision);
        }
        decision.map_err(Error::System)
    }

    fn tell(&self, call: Collective, value: &Result<impl Serialize, String>) {
        self.post(self.rank.next(self.size), None, &encode(&(call.code(), value)));
    }

    fn hear<T: DeserializeOwned>(&self, call: Collective) -> Result<T, String> {
        match self.take(Wanted::Runtime).bytes.split_first() {
            Some((&code, value)) if code == call.code() => decode(value),
            _ => Err("the ranks make different collective calls, or different kinds of window"
                .to_owned()),
        }
    }
}
