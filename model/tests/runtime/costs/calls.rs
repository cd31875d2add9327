//! The costs of windows, locks, messages and collective calls.

use super::Table;
use crate::collectives::call;
use crate::messages::{from, post, receive, send};
use crate::{Machine, NONE, memory, on};
use transom_runtime::SendMode::{Buffered, Standard, Synchronous};
use transom_runtime::{Flow, Hints, LockType, Rank, RawMemory};

on!(of_windows_and_locks: Kernel Relay Mapped Ib Mixed);
fn of_windows_and_locks(machine: Machine) {
    let table = Table::default();
    for (ranks, flavour) in [(1, "created"), (2, "allocated"), (2, "created"), (2, "dynamic")] {
        table.fill(machine, ranks, move |comm, table| {
            let (own, name) =
                (memory(comm, &[0; 8])?, |call| format!("{call} {flavour} of {ranks}"));
            let brought = match flavour {
                "allocated" => RawMemory::Allocated(8),
                "created" => RawMemory::Created(own.clone()),
                _ => RawMemory::Dynamic,
            };
            let hints = Hints { uninitialised: true, ..Hints::default() };
            comm.barrier()?;
            let window = table.row(comm, &name("create"), || comm.raw_window(brought, 1, hints))?;
            if flavour == "dynamic" && comm.rank() == Rank(0) {
                table.row(comm, "attach", || window.attach_memory(own.clone()))?;
                table.row(comm, "detach", || window.detach_memory(own.all().addresses().start))?;
            }
            for lock in [LockType::Exclusive, LockType::Shared]
                .into_iter()
                .filter(|_| flavour == "allocated" && comm.rank() == Rank(0))
            {
                table.row(comm, &format!("{lock} lock"), || {
                    window.lock(1, lock, NONE).and(window.unlock(1))
                })?;
            }
            table.row(comm, &name("free"), || window.close())
        });
    }
    table.hold("windows", machine);
}

on!(of_readers_that_hold_up_a_writer: Kernel);
fn of_readers_that_hold_up_a_writer(machine: Machine) {
    let table = Table::default();
    table.fill(machine, 2, |comm, table| {
        let window = comm.allocate::<u8>(1)?;
        let pass = |lock| window.lock(0, lock, NONE).and(window.unlock(0));
        match comm.rank() {
            Rank(0) => table.row(comm, "two reads beside a write", || {
                pass(LockType::Shared).and(pass(LockType::Shared))
            })?,
            _ => pass(LockType::Exclusive)?,
        }
        comm.barrier()?;
        if comm.rank() == Rank(0) {
            table.row(comm, "a read afterwards", || pass(LockType::Shared))?;
        }
        window.free()
    });
    table.hold("fairness", machine);
}

on!(of_readers_that_overtake_a_writer: Ib);
fn of_readers_that_overtake_a_writer(machine: Machine) {
    let table = Table::default();
    table.fill(machine, 3, |comm, table| {
        let window = comm.allocate::<u8>(1)?;
        let pass = |lock| window.lock(2, lock, NONE).and(window.unlock(2));
        let read = |name| table.row(comm, name, || pass(LockType::Shared));
        let (tell, hear) = (
            |to| send(comm, to, 0, Buffered, &[]),
            |source| receive(comm, from(source, 0), &memory(comm, &[])?),
        );
        match comm.rank().0 {
            0 => {
                hear(1).and(read("a read beside a waiting write")).and(read("a second"))?;
                tell(2).and(hear(1)).and(read("a read afterwards"))?;
            }
            1 => hear(2).and(tell(0)).and(pass(LockType::Exclusive)).and(tell(0))?,
            _ => window
                .lock(2, LockType::Shared, NONE)
                .and(tell(1))
                .and(hear(0))
                .and(window.unlock(2))?,
        }
        window.free()
    });
    table.hold("fairness", machine);
}

on!(of_messages: Kernel Ib Mixed);
fn of_messages(machine: Machine) {
    let table = Table::default();
    let lengths = [24, 25, 4096, 4097, 300_000]
        .into_iter()
        .filter(|&len| len < 5000 || machine == Machine::Kernel);
    for (len, sender) in lengths.flat_map(|len| [(len, 0), (len, 1)]) {
        table.fill(machine, 2, move |comm, table| {
            let (inbox, name) =
                (memory(comm, &vec![0; len])?, |call| format!("{call} {len} bytes"));
            match comm.rank().0 == sender {
                true => table.row(comm, &name("send"), || {
                    send(comm, 1 - sender, 0, Standard, &vec![1; len])
                }),
                false => table.row(comm, &name("receive"), || {
                    receive(comm, from(sender, 0), &inbox).map(drop)
                }),
            }
        });
    }
    table.fill(machine, 2, |world, table| {
        let (comm, inbox) = (&world.duplicate()?, memory(world, &[0; 5000])?);
        if comm.rank() == Rank(1) {
            return receive(comm, from(0, 0), &inbox).and(send(comm, 0, 1, Standard, &[]));
        }
        table.row(comm, "synchronous send", || send(comm, 1, 0, Synchronous, &[]))?;
        let empty = memory(comm, &[])?;
        let requests = [post(comm, from(1, 1), &inbox)?, post(comm, from(1, 2), &empty)?];
        table.row(comm, "wait for any", || comm.wait_any(&requests.each_ref()))?;
        comm.cancel(&requests[1]).and(comm.wait(&requests[1])).map(drop)
    });
    if machine == Machine::Kernel {
        table.fill(machine, 2, |comm, table| {
            let inbox = memory(comm, &[0; 5000])?;
            for (name, mode, len) in
                [("a long synchronous send", Synchronous, 5000), ("a later send", Standard, 8)]
            {
                if comm.rank() == Rank(1) {
                    comm.barrier().and(send(comm, 0, 0, mode, &vec![1; len]))?;
                } else {
                    let request = post(comm, from(1, 0), &inbox)?;
                    comm.barrier()?;
                    table.row(comm, &format!("wait for {name}"), || comm.wait(&request))?;
                }
            }
            Ok(())
        });
        table.fill(machine, 1, |comm, table| {
            let inbox = memory(comm, &[0])?;
            for (lot, count) in [64, 64, 66].into_iter().enumerate() {
                let name = |call| format!("{call} lot {lot}, of {count}");
                table.row(comm, &name("send"), || {
                    (0..count).try_for_each(|_| send(comm, 0, 0, Buffered, &[1]))
                })?;
                table.row(comm, &name("receive"), || {
                    (0..count).try_for_each(|_| receive(comm, from(0, 0), &inbox).map(drop))
                })?;
            }
            Ok(())
        });
    }
    table.hold("messages", machine);
}

on!(of_collective_calls: Kernel Ib);
fn of_collective_calls(machine: Machine) {
    let (table, ranks) = (Table::default(), if machine == Machine::Kernel { 3 } else { 2 });
    let lengths = [
        (false, 40),
        (false, 65),
        (false, 512),
        (false, 513),
        (false, 2048),
        (false, 2049),
        (true, 1024),
        (true, 1025),
    ];
    for (each, len) in lengths {
        table.fill(machine, ranks, move |comm, table| {
            let name = format!("{len} bytes to {}", if each { "each" } else { "all" });
            comm.barrier().and(table.row(comm, &name, || call(comm, Flow::All, each, |_, _| len)))
        });
    }
    table.fill(machine, 2, |comm, table| {
        let copy = comm.duplicate()?;
        comm.barrier().and(copy.barrier())?;
        table.row(comm, "barrier", || comm.barrier())?;
        table.row(comm, "barrier of a copy", || copy.barrier())?;
        table.row(comm, "9,000 bytes from a root", || {
            call(comm, Flow::FromRoot(Rank(1)), false, |_, _| 9000)
        })?;
        table.row(comm, "finalize", || comm.finalize())
    });
    if machine == Machine::Kernel {
        table.fill(machine, ranks, |comm, table| {
            let broadcast = || call(comm, Flow::FromRoot(Rank(0)), false, |_, _| 1);
            (0..16).try_for_each(|_| broadcast())?;
            table.row(comm, "a root's next lap", broadcast)
        });
    }
    table.hold("collectives", machine);
}
