//! Which of a hosted program's bytes have been given a value, and which results it has read.

use super::world::with;
use std::ops::Range;

pub fn first_unwritten(range: Range<usize>) -> Option<usize> {
    with(|world| world.shadow.first_unwritten(range)).map(|part| part.start)
}

pub fn mark_written(range: Range<usize>) {
    with(|world| world.shadow.mark_written(range));
}

/// The running thread stores to `range`, and reports a load if it uses what was there.
pub fn replace(range: Range<usize>) {
    with(|world| {
        if world.unread.holds(range.clone()) {
            let now = world.me().view.now();
            world.unread.replace(range, now);
        }
    });
}

pub fn holds_unread(range: Range<usize>) -> bool {
    with(|world| world.unread.holds(range))
}

pub fn count_as_read(range: Range<usize>) {
    with(|world| world.unread.touch(range, None));
}

pub fn allow_for_unseen_loads() {
    with(|world| world.unread.allow_for_unseen_loads());
}

pub fn mark_unwritten(range: Range<usize>) {
    with(|world| world.shadow.mark_unwritten(range));
}
