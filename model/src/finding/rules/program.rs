//! The rules of the program's own language, and those that bind the runtime.

rules! {
    "assert", "C11 §7.2.1.1",
    "An `assert` fails on some schedule.",
    "replay the schedule to see which order leads here, and rule it out or allow for it";

    "assertion", "",
    "An assertion of a scenario or a Rust program fails on some schedule.",
    "replay the schedule to see which order leads here, and rule it out or allow for it";

    "panic", "",
    "A Rust program panics on some schedule.",
    "replay the schedule to see which order leads here, and rule it out or allow for it";

    "mpi-abort", "MPI-4.1 §11.4.2",
    "The program calls `MPI_Abort`.",
    "mend what the program objects to, and check that it has the ranks and arguments it needs";

    "exit-status", "C11 §7.22.4.4",
    "A rank exits with a status other than zero.",
    "mend what the program objects to, and check that it has the ranks and arguments it needs";

    "crash", "",
    "A scenario overflows, divides by zero, or otherwise cannot go on.",
    "replay the schedule to see where the value comes from";

    "signal", "C11 §7.14",
    "A signal ends a rank, as after `abort` or a division by zero.",
    "replay the schedule with `--gdb` to see the values there";

    "wild-pointer", "C11 §6.5.3.2",
    "The program reads or writes through a pointer to no memory of its own.",
    "point it at memory of this rank before this line; `--gdb` on the replay shows its value";

    "outside-object", "C11 §6.5.6",
    "The program, or a call on its behalf, goes past the end of a variable or block.",
    "make the variable or block larger, or the index or count smaller";

    "outside-buffer", "",
    "An index or range is outside its buffer.",
    "make the buffer larger, or the index smaller";

    "reversed-range", "",
    "A range ends before it starts.",
    "put the smaller bound first";

    "no-such-member", "",
    "An index is outside an array of windows, buffers or mutexes.",
    "declare more members, or make the index smaller";

    "window-outlives-memory", "MPI-4.1 §12.2.5",
    "The memory of a window that `MPI_Win_create` has made is freed, or goes out of scope, before the window is freed.",
    "call `MPI_Win_free` before the memory ends";

    "use-after-free", "C11 §6.2.4",
    "A block is used or freed after it was freed.",
    "call `free` once, after the block's last use";

    "invalid-free", "C11 §7.22.3.3",
    "Memory is freed that is not from `malloc` or its kin.",
    "give `free` the very pointer that `malloc` returned, and `MPI_Free_mem` that of `MPI_Alloc_mem`";

    "stack-overflow", "",
    "A thread needs more stack than it has.",
    "bound the recursion, or put large arrays on the heap";

    "endless-loop", "C11 §6.8.5",
    "A loop changes nothing, and reads nothing that could change.",
    "change what the loop tests within it";

    "thread-misuse", "POSIX.1-2017 XSH §2.9",
    "A call of pthreads or OpenMP, or on the lock of a stream, is one whose effect is not defined.",
    "use an object only while it exists, unlock only what this thread holds, and join a thread once";

    "library-misuse", "C11 §7.1.4",
    "The C library is given a `FILE *` or `DIR *` that is not open, or a format that it cannot take.",
    "pass what `fopen` or `opendir` returned, before it is closed, and a format that fits its arguments";

    "system", "",
    "The machine or the transport fails, as when memory runs out.",
    "ask for less, or raise the limit that the message names";

    "valid-call-failed", "MPI-4.1 §2.8",
    "The runtime returns an error from a call that is valid.",
    "the program needs no change; unless `--fault` is on, report this as a bug in the runtime";

    "runtime-hangs", "MPI-4.1 §12.7.3",
    "The runtime does not return from a call that has all that it needs.",
    "the program needs no change; unless `--fault` is on, report this as a bug in the runtime";

    "memory-order", "MPI-4.1 §12.4",
    "The runtime's atomics are too weak to order accesses that the standard orders.",
    "the program needs no change; unless `--fault` is on, report this as a bug in the runtime";

    "landed", "MPI-4.1 §12.5.4",
    "The runtime completes an operation before its data has reached the target.",
    "the program needs no change; unless `--fault` is on, report this as a bug in the runtime";

    "exclusion", "MPI-4.1 §12.5.3",
    "The runtime grants a lock while a conflicting one is held.",
    "the program needs no change; unless `--fault` is on, report this as a bug in the runtime";

    "matching-epoch", "MPI-4.1 §12.5.2",
    "The runtime lets an epoch go on before the other side has made the matching call.",
    "the program needs no change; unless `--fault` is on, report this as a bug in the runtime";

    "verbs-limit", "",
    "The runtime asks of the NIC what InfiniBand verbs forbids.",
    "the program needs no change; unless `--fault` is on, report this as a bug in the runtime";
}
