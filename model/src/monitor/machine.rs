//! What the monitor needs of the machine that runs the threads: the kernel, or loom.

use crate::hash::hash;
use crate::kernel::{self, Access, Kind, Mode, Poll};
use crate::weak;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Machine {
    /// The kernel, beneath `Standard`.
    #[default]
    Standard,
    /// The kernel, beneath the real protocols.
    Sim,
    Loom,
}

impl Machine {
    /// The index of the running thread or daemon.
    pub fn current(self) -> usize {
        if self == Machine::Loom { weak::current() } else { kernel::current().index() }
    }

    pub fn team(self, threads: usize, body: &(dyn Fn(usize) + Sync)) {
        if self == Machine::Loom { weak::team(threads, body) } else { kernel::team(threads, body) }
    }

    /// Makes the call that begins here a step, for an engine that assumes nothing.
    pub fn begin_call(self) {
        if self == Machine::Standard && kernel::thorough() {
            kernel::touch(Access::whole(hash("any call"), Mode::Write));
        }
    }

    /// Under loom this would be synchronisation, and hide what loom is there to find.
    pub fn touch(self, access: Access) {
        if self != Machine::Loom {
            kernel::touch(access);
        }
    }

    /// Says whether the thread is creating or freeing a window, or ending. The engines that have no
    /// reduction to speak of run those calls in one order only.
    pub fn set_quiet(self, quiet: bool) {
        if self == Machine::Loom { weak::set_quiet(quiet) } else { kernel::set_quiet(quiet) }
    }

    pub fn park(self, poll: Poll) {
        if self == Machine::Loom {
            weak::park();
        } else {
            kernel::step(Kind::Park(poll));
        }
    }

    pub fn tick(self) {
        if self == Machine::Loom { weak::tick() } else { kernel::tick() }
    }

    pub fn halt(self) -> ! {
        if self == Machine::Loom { weak::end_execution() } else { kernel::halt() }
    }

    /// Whether the polling loop called `name` has been seen to end by itself.
    pub fn is_finite(self, name: u64) -> bool {
        self != Machine::Loom && kernel::has_learned(name)
    }

    pub fn learn_finite(self, name: u64) {
        if self != Machine::Loom {
            kernel::learn(name);
        }
    }
}
