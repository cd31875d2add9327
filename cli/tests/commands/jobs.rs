//! What a native job says about itself: `info`, the log, and `run --timeout`.

use crate::sandbox::{Outcome, Sandbox};

fn with_variable(variable: &str, value: &str, arguments: &str) -> Outcome {
    let sandbox = Sandbox::with("");
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_transom"));
    Outcome::of(command.env(variable, value).args(arguments.split(' ')))
}

#[test]
fn info_says_why_each_candidate_is_or_is_not_chosen() {
    let sandbox = Sandbox::with("");
    let info =
        sandbox.transom("info -n 3").exits(0).says("ranks: 3\ntransport:\n  `shm` is chosen");
    info.says("`messages` is not chosen: `shm` has a higher priority");
    let alone = sandbox.transom("info -n 1").exits(0);
    alone.says("`shm` is not chosen: there is a single rank\n  `messages` is chosen");
    let off = with_variable("TRANSOM_COLLECTIVES", "messages", "info").exits(0);
    off.says("`shm` is not chosen: switched off by a setting that asks for `messages`");
    with_variable("TRANSOM_COLLECTIVES", "fast", "info").exits(1).complains("`shm` or `messages`");
}

#[test]
fn ranks_fall_back_together_when_there_is_no_memory_for_the_segment() {
    let line = format!("ulimit -f 4000; '{}' info -n 3", env!("CARGO_BIN_EXE_transom"));
    let info = Sandbox::with("").shell(&line).exits(0);
    info.says("`shm` is not chosen: rank 0 has no memory for it").says("`messages` is chosen");
}

#[test]
fn the_log_has_each_ranks_verdicts() {
    let logged = with_variable("TRANSOM_LOG", "info", "info").exits(0);
    logged
        .complains("rank 0: transport: `shm` is chosen")
        .complains("rank 1: collectives of the world: `shm` is chosen");
}

#[test]
fn a_timeout_says_who_waits_in_which_call() {
    let sandbox = Sandbox::with(
        "ranks 5\nwindow v: u64\nwindow w: u64\nbuffer b: u64\n\
         if rank == 0 { lock w @ 4 exclusive }\nbarrier\n\
         if rank == 0 { recv b[0] from 2 tag 9 }\n\
         if rank == 1 { lock w @ 4 shared }\n\
         if rank == 2 {\nstart v @ 3\ncomplete v\n}\n\
         if rank == 3 { barrier }\n\
         if rank == 4 { fence v }\n",
    );
    let table = sandbox.transom("run a.rma --timeout 3").exits(124).stderr;
    let row = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        [&words[..1], &words[2..]].concat().join(" ")
    };
    assert_eq!(
        table.lines().skip(2).map(row).collect::<Vec<_>>(),
        [
            "0 recv - a message from rank 2 with tag 9",
            "1 lock 1 the lock of rank 4",
            "2 complete 0 a post of rank 3",
            "3 barrier - the rest of the world",
            "4 fence 0 the other ranks' fence",
        ],
        "{table}"
    );
    Sandbox::with("barrier").transom("run a.rma --timeout 100").exits(0);
}
