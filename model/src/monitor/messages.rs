//! A checked program's messages, requests and collective calls, on their way to the library.

use super::events::before_poll;
use super::ledger::Waiting;
use super::loops::Deed;
use super::state::{Monitor, during, unless_unwinding, with};
use super::story::channel;
use super::traffic::Partner;
use crate::Action;
use crate::finding::{Gathering, Problem};
use crate::hash::hash;
use std::hash::Hash;
use transom_runtime::backend::{Group, Quorum, Reader, RequestId};
use transom_runtime::{Backend, Collective, Flow, Incoming, Message, Outcome, Outgoing, Pattern};
use transom_runtime::{Contribution, Probe, Rank, Result, SendMode, Tag};

/// Begins a call that other threads can tell from none, and that `text` describes.
pub fn begin(text: impl FnOnce(&'static str) -> String) -> Result<()> {
    enter()?;
    with(|monitor| {
        monitor.observe((), Deed::EFFECT);
        monitor.log(|_, call| text(call));
    });
    Ok(())
}

fn enter() -> Result<()> {
    unless_unwinding().map(|()| with(|monitor| monitor.setup.machine).begin_call())
}

/// Notes a call that all of `group` must make alike, as `what` describes it. If another rank has
/// made a different one, the thread stops here.
pub fn gather(group: &Group, what: impl Hash, root: Option<Rank>) {
    let mismatch = with(|monitor| {
        monitor.means(|_| Action::Meet { series: hash(("communicator", group.context)) });
        let call = Gathering { place: monitor.me().place.clone(), call: monitor.me().call, root };
        monitor.ledger.traffic.gather(group, hash(what), Some(call))
    });
    if let Some(mut calls) = mismatch {
        calls.sort_by_key(|call| call.place.rank);
        super::report(Problem::WrongCollective(calls));
        super::give_up();
    }
}

pub fn collective(
    library: &impl Backend,
    group: &Group,
    call: Collective<'_>,
    read: Reader<'_>,
) -> Result<()> {
    begin(str::to_owned)?;
    let root =
        if let Flow::FromRoot(root) | Flow::ToRoot(root) = call.flow { Some(root) } else { None };
    gather(group, call.identity(), root);
    with(|monitor| {
        let given = match &call.contribution {
            _ if call.flow.destinations(group).is_empty() => &[],
            Contribution::Same(bytes) => std::slice::from_ref(bytes),
            Contribution::Each(all) => all,
        };
        monitor.tie_collective(group, Some(call.flow), (call.identity(), given));
    });
    // `read` is the program's own code, so it runs once the thread has left the library.
    let (mut sources, mut all) = (Vec::new(), Vec::new());
    during(Waiting::Collective(group.clone()), || {
        library.collective(group, call, &mut |source, bytes| {
            sources.push((source, all.len()..all.len() + bytes.len()));
            all.extend_from_slice(bytes);
        })
    })?;
    if !all.is_empty() {
        with(|monitor| monitor.sees(&all));
    }
    sources.into_iter().for_each(|(source, bytes)| read(source, &all[bytes]));
    Ok(())
}

pub fn send(
    library: &impl Backend,
    group: &Group,
    message: Outgoing<'_>,
    request: Option<RequestId>,
) -> Result<()> {
    let (destination, tag) = (group.world_rank(message.destination), message.tag);
    begin(|call| format!("{call} {} bytes to {destination} with tag {}", message.bytes(), tag.0))?;
    with(|monitor| {
        monitor.means(|_| Action::Send {
            channel: channel(group, group.rank, message.destination, tag),
        });
        monitor.ledger.traffic.sent(group, message.destination, tag);
        let sender = group.world_rank(group.rank);
        monitor.ties.tie(sender, destination);
        if let SendMode::Attached { .. } = message.mode {
            monitor.ledger.traffic.attached.entry(sender).or_default().insert(destination);
        }
    });
    with_partner(Partner::Receiver(destination), request, || library.send(group, message, request))
}

pub fn flush_attached(library: &impl Backend) -> Result<()> {
    begin(str::to_owned)?;
    let receivers = with(|monitor| monitor.ledger.traffic.attached.remove(&library.rank()));
    let partners = receivers.into_iter().flatten().map(Partner::Receiver).collect();
    during(Waiting::Messages(partners), || library.flush_attached())
}

pub fn receive(library: &impl Backend, group: &Group, message: Incoming<'_>) -> Result<Outcome> {
    begin(str::to_owned)?;
    with_partner(Partner::Sender(group.clone(), message.pattern), None, || {
        library.receive(group, message)
    })
    .inspect(|outcome| with(|monitor| monitor.took(group, outcome.source, outcome.tag)))
}

pub fn post_receive(
    library: &impl Backend,
    group: &Group,
    message: Incoming<'_>,
    request: RequestId,
) -> Result<()> {
    begin(str::to_owned)?;
    let partner = Partner::Sender(group.clone(), message.pattern);
    with_partner(partner, Some(request), || library.post_receive(group, message, request))
}

pub fn probe(
    library: &impl Backend,
    group: &Group,
    pattern: Pattern,
    probe: Probe,
) -> Result<Option<Message>> {
    enter()?;
    before_poll();
    let partner = Partner::Sender(group.clone(), pattern);
    let found = with_partner(partner, None, || library.probe(group, pattern, probe))?;
    with(|monitor| {
        monitor.sees(&found);
        monitor.observe((group.context, pattern, &found), Deed::POLL);
        match &found {
            Some(message) if probe.claims => {
                monitor.observe((), Deed::EFFECT);
                monitor.took(group, message.source, message.tag);
            }
            Some(message) => monitor.log(|_, call| {
                format!("{call} finds {}", name(group, message.source, message.tag))
            }),
            None => monitor.log(|_, call| format!("{call} finds no message")),
        }
    });
    Ok(found)
}

pub fn select(
    library: &impl Backend,
    requests: &[RequestId],
    quorum: Quorum,
) -> Result<Option<usize>> {
    enter()?;
    if quorum != Quorum::WaitAny {
        before_poll();
    }
    let chosen = during(awaiting(requests), || library.select(requests, quorum))?;
    with(|monitor| {
        let open = monitor.ledger.traffic.requests(library.rank());
        let identities: Vec<_> = requests.iter().map(|request| open[request].identity).collect();
        monitor.observe((identities, chosen), Deed::POLL);
        monitor.sees(chosen);
        monitor.log(|_, call| match chosen {
            Some(index) if quorum != Quorum::TestAll && requests.len() > 1 => {
                format!("{call} picks request {index}")
            }
            _ => format!("{call} returns {}", chosen.is_some()),
        });
    });
    Ok(chosen)
}

pub fn complete(library: &impl Backend, request: RequestId) -> Result<Outcome> {
    begin(str::to_owned)?;
    let outcome = during(awaiting(&[request]), || library.complete(request))?;
    with(|monitor| match monitor.ledger.traffic.partners.remove(&(library.rank(), request)) {
        Some(Partner::Sender(..)) if outcome.cancelled => monitor.sees("cancelled"),
        Some(Partner::Sender(group, _)) => monitor.took(&group, outcome.source, outcome.tag),
        _ => {}
    });
    Ok(outcome)
}

/// Runs a call that needs `partner`, or leaves a `request` that does.
fn with_partner<R>(partner: Partner, request: Option<RequestId>, call: impl FnOnce() -> R) -> R {
    if let Some(request) = request {
        with(|monitor| {
            let rank = monitor.me().place.rank;
            monitor.ledger.traffic.partners.insert((rank, request), partner.clone());
        });
    }
    during(Waiting::Messages(vec![partner]), call)
}

fn awaiting(requests: &[RequestId]) -> Waiting {
    with(|monitor| {
        let (rank, partners) = (monitor.me().place.rank, &monitor.ledger.traffic.partners);
        Waiting::Messages(
            requests
                .iter()
                .filter_map(|&request| partners.get(&(rank, request)).cloned())
                .collect(),
        )
    })
}

fn name(group: &Group, source: Rank, Tag(tag): Tag) -> String {
    format!("the message from {} with tag {tag}", group.world_rank(source))
}

impl Monitor {
    fn took(&mut self, group: &Group, source: Rank, tag: Tag) {
        self.ledger.traffic.received(group, source, tag);
        self.sees((source, tag));
        self.log(|_, call| format!("{call} takes {}", name(group, source, tag)));
        self.means(|_| Action::Receive { channel: channel(group, source, group.rank, tag) });
    }
}
