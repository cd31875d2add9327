//! Names the call that a program lacks, and where it goes.

use super::problem::{Blocked, Ending, Epoch, Problem, Progress, RaceRule, Role, State, Use};
use super::quote::Quoter;
use super::races::lasts;
use super::{Diagnostic, Place};
use transom_runtime::Error;

/// `None` where the general help of the problem's rule says all that is known.
pub fn help(problem: &Problem, quoter: &mut Quoter) -> Option<String> {
    Some(match problem {
        Problem::Refused { place: Some(place), error, by_runtime: false } => {
            refusal(error, place, quoter)?
        }
        Problem::Race { rule, first, second, progress, edge, .. } => {
            race(*rule, [first, second], *progress, edge.as_ref(), quoter)?
        }
        Problem::Overwritten { access, .. } => {
            format!("{}, and before its buffer is written", completion(access, quoter))
        }
        Problem::Lifetime { access, end, ending, bytes } if lasts(access) => {
            let (completion, name) = (completion(access, quoter), &bytes.name);
            let synchronise = match access.place.rank == end.rank {
                true => String::new(),
                false => format!(", and synchronise with {}", end.rank),
            };
            match ending {
                Ending::Release => {
                    format!("make {name} live longer, or {completion}{synchronise} before it ends")
                }
                Ending::Detach => {
                    format!("{completion}{synchronise} before {}", quoter.call("detach", end))
                }
                Ending::Free => return None,
            }
        }
        Problem::Unfinished { place, call, end } => format!(
            "call {} after {}, and before {}",
            quoter.arguments(place, None).wait(),
            quoter.call(call, place),
            quoter.line(end)
        ),
        Problem::Stuck { blocked, kept_back, blame: super::Blame::Program, .. } => {
            hang(blocked, kept_back, quoter)?
        }
        _ => return None,
    })
}

/// What completes `access`, as an instruction.
fn completion(access: &Use, quoter: &mut Quoter) -> String {
    let arguments = quoter.arguments(&access.place, access.operation.map(|(_, target)| target));
    let after = quoter.call(access.call, &access.place);
    let at_origin = access.role != Role::Target || !access.writes;
    let calls = match access.operation {
        Some((Epoch::Fence, _)) => format!("{} on every rank", arguments.spell("fence")),
        Some((Epoch::Start, _)) if at_origin => arguments.spell("complete"),
        Some((Epoch::Start, target)) => {
            let (complete, wait) = (arguments.spell("complete"), arguments.spell("wait"));
            format!("{complete} on {} and {wait} on {target}", access.place.rank)
        }
        Some((Epoch::Lock, _)) => arguments.spell(if at_origin { "flush_local" } else { "flush" }),
        None => arguments.wait(),
    };
    format!("call {calls} after {after}")
}

fn race(
    rule: RaceRule,
    [first, second]: [&Use; 2],
    progress: Progress,
    edge: Option<&(Place, &'static str)>,
    quoter: &mut Quoter,
) -> Option<String> {
    use RaceRule::*;
    let (one, two) = (&first.place, &second.place);
    let (after, before) = (quoter.line(one), quoter.line(two));
    let epoch = first.operation.map(|(epoch, _)| epoch);
    Some(match (rule, edge) {
        (AccumulateTypes | AccumulateOps | PlainPolling, _) => return None,
        (MissingSync, Some((place, call))) if second.role == Role::Target => {
            format!("call `sync` on {} just before {}", one.rank, quoter.call(call, place))
        }
        (MissingSync, Some((place, call))) => format!(
            "call `sync` on {} just before {}, and on {} just after it",
            one.rank,
            quoter.call(call, place),
            two.rank
        ),
        (MissingSync, None) => return None,
        (Operations, _)
            if after == before && one.rank != two.rank && progress == Progress::Unknown =>
        {
            "give each rank its own bytes, use `accumulate`, or let the ranks take turns under an \
             exclusive `lock`"
                .to_owned()
        }
        _ if !lasts(first) && one.rank == two.rank && after == before => {
            format!("hold a mutex at {after}, or give each thread its own bytes")
        }
        _ if !lasts(first) && one.rank == two.rank => {
            format!("hold one mutex at {after} and at {before}, or give each thread its own bytes")
        }
        _ if !lasts(first) => format!(
            "order the ranks, as with a `barrier` that {} calls after {after} and {} before {before}",
            one.rank, two.rank
        ),
        _ if epoch == Some(Epoch::Fence) && progress == Progress::LeftOrigin => format!(
            "only the target's own `fence` completes the `{}` there: call `barrier` on every rank \
             after the fence, and before {before}",
            first.call
        ),
        (_, Some((place, call))) if epoch == Some(Epoch::Lock) => {
            let (completion, edge) = (completion(first, quoter), quoter.call(call, place));
            match plain(call).as_str() {
                "barrier" => format!("{completion}, and before {edge}"),
                _ => format!("{completion}, and before {one} gives the signal that reaches {edge}"),
            }
        }
        _ if progress != Progress::Unknown || epoch == Some(Epoch::Fence) => {
            format!("{}, and before (2) at {before}", completion(first, quoter))
        }
        // This run does not show whether the completing call is there.
        _ => format!(
            "nothing makes {two} wait for (1): {} if that is missing, then signal {two}, as with \
             {}, and let it reach {before} only after that{}",
            completion(first, quoter),
            if one.rank == two.rank { "a join or a mutex" } else { "`barrier` or `send`" },
            match one.rank != two.rank && !lasts(second) {
                true => format!(
                    ". If (2) should come first, as when (1) is in a loop's next round, \
                     synchronise after {before} instead"
                ),
                false => String::new(),
            },
        ),
    })
}

fn refusal(error: &Error, place: &Place, quoter: &mut Quoter) -> Option<String> {
    let target = if let Error::NoEpoch { target } = error { Some(*target) } else { None };
    let (arguments, line) = (quoter.arguments(place, target), quoter.line(place));
    Some(match error {
        Error::NoEpoch { .. } => format!(
            "open an epoch before {line} and close it afterwards: with {} on every rank, with {} \
             and {}, or with a `start` whose group holds the target",
            arguments.spell("fence"),
            arguments.spell("lock"),
            arguments.spell("unlock"),
        ),
        Error::NotOpened { opener, .. } => {
            format!("call {} before {line}, or remove this call", arguments.spell(opener))
        }
        Error::EpochOverlap { open, .. } | Error::EpochLeftOpen { open } => {
            let closer = match open.split('`').nth(1)? {
                "start" => "complete",
                "post" => "wait",
                "lock" => "unlock",
                "lock_all" => "unlock_all",
                _ => "fence",
            };
            format!("close that epoch with {} before {line}", arguments.spell(closer))
        }
        Error::OutsideWindow { target, end, .. } => format!(
            "create the window with a size of at least {end} bytes on {target}, or lower the \
             displacement or count"
        ),
        _ => return None,
    })
}

/// The name of a call as a scenario has it.
fn plain(call: &str) -> String {
    call.trim_start_matches("MPI_").trim_start_matches("Win_").to_lowercase()
}

fn call_of(thread: &Blocked) -> Option<&'static str> {
    if let State::Calling(call) | State::MayBlock(call) = thread.state { Some(call) } else { None }
}

fn hang(blocked: &[Blocked], kept_back: &[Place], quoter: &mut Quoter) -> Option<String> {
    if let Some(place) = kept_back.first() {
        let (flush, line) = (quoter.arguments(place, None).spell("flush"), quoter.line(place));
        return Some(format!("call {flush} after {line}, before waiting for what that sets off"));
    }
    let find = |rank, thread: Option<usize>| {
        let is_it = |at: &Place| at.rank == rank && thread.is_none_or(|thread| at.thread == thread);
        blocked.iter().find(|other| is_it(&other.place))
    };
    let stop = |thread: &Blocked, quoter: &mut Quoter| match (call_of(thread), thread.state) {
        (Some(call), _) => quoter.call(call, &thread.place),
        (None, State::Polling) => {
            format!("each new round of the loop at {}", quoter.line(&thread.place))
        }
        _ => "it ends".to_owned(),
    };
    if let Some(lock) = blocked.iter().flat_map(|thread| &thread.locked_at).next() {
        let holder = find(lock.rank, Some(lock.thread)).or(find(lock.rank, None))?;
        let arguments = quoter.arguments(lock, None);
        let unlock = arguments.spell(if arguments.locks_all { "unlock_all" } else { "unlock" });
        let order =
            if holder.locked_at.is_empty() { "" } else { ", or take the locks in one order" };
        return Some(format!(
            "let {} call {unlock} before {}{order}",
            lock.rank,
            stop(holder, quoter)
        ));
    }
    if blocked.iter().any(|thread| thread.state == State::Polling) {
        return None;
    }
    let waits = || {
        Blocked::suspects(blocked).flat_map(|one| one.awaits.iter().map(move |other| (one, *other)))
    };
    let is_mutex = |one: &Blocked| call_of(one).is_some_and(|call| !call.contains("join"));
    if let Some((_, (rank, thread))) =
        waits().find(|(one, other)| other.1.is_some() && is_mutex(one))
    {
        let holder = find(rank, thread)?;
        let is_crossed = holder.awaits.iter().any(|(_, thread)| thread.is_some());
        let stop = stop(holder, quoter);
        return Some(match is_crossed {
            true => format!("release the mutex before {stop}, or take the mutexes in one order"),
            false => format!(
                "hold no mutex across {stop}, or any call that may wait for another rank: take it \
                 only after those"
            ),
        });
    }
    let is_on_ranks =
        |(one, other): &(&Blocked, (_, Option<_>))| call_of(one).is_some() && other.1.is_none();
    let (waiter, (rank, _)) = waits().find(is_on_ranks)?;
    let (call, from) = (call_of(waiter)?, waiter.place.rank);
    let needed = match (plain(call).as_str(), &waiter.window) {
        ("wait", Some(window)) => format!("`start` and `complete` on {window} for {from}"),
        ("fence" | "free", Some(window)) => format!("`{call}` on {window}"),
        (_, Some(window)) => format!("`post` on {window} for {from}"),
        (name, _) if name.ends_with("recv") || name.ends_with("probe") => {
            format!("`send` to {from} with the awaited tag,")
        }
        (name, _) if name.ends_with("send") => {
            format!("`recv` with the tag of the message from {from}")
        }
        (name, _) if name.starts_with("wait") => format!("what matches the request of {from}"),
        _ => format!("`{call}`"),
    };
    Some(format!("let {rank} call {needed} before {}", stop(find(rank, None)?, quoter)))
}

impl Diagnostic {
    /// Rewords this finding of `problem` for a user's own protocol, which has no library to blame.
    pub(crate) fn blame_protocol(&mut self, problem: &Problem) {
        self.blame = super::Blame::Program;
        self.message = self.message.replace("the runtime's", "the protocol's");
        let help = match problem {
            Problem::Broken { .. } => {
                "release after the earlier access, and acquire before this one"
            }
            Problem::Stuck { .. } => {
                "signal each counter up to what is awaited, take mutexes in one order, and hold \
                 none across a wait"
            }
            _ => return,
        };
        self.help = Some(help.to_owned());
    }
}
