//! Valid patterns of synchronisation. Each adds one phase to every rank's script, and leaves no
//! epoch open.

use super::access::{Access, Discipline, Plan};
use super::{Generator, Script, Size, branches, everyone, pick, weighted};

type Skeleton = fn(&mut Generator, &mut [Script]);

impl Generator {
    pub(super) fn phase(&mut self, scripts: &mut [Script]) {
        let small = self.size == Size::Small;
        // An earlier phase may leave any value in the word that a spin lock needs free.
        let untouched = scripts.iter().all(Vec::is_empty);
        let threads: [(usize, Skeleton); 2] = [(6, Self::threads_in_epoch), (4, Self::critical)];
        let shared = self.flavour == "shared" && self.initial == 0;
        let between_ranks: [(usize, Skeleton); 9] = [
            (18, Self::fence),
            (16, Self::pscw),
            (22, Self::lock),
            (16, Self::lock_all),
            (if self.len == 2 { 10 } else { 0 }, Self::polled_flag),
            (if self.len == 2 && small && untouched { 8 } else { 0 }, Self::spin_lock),
            (if shared { 20 } else { 0 }, Self::shared_memory),
            (if self.ranks > 2 { 16 } else { 5 }, Self::messages),
            (if small { 20 } else { 0 }, weighted(&mut self.rng, &threads)),
        ];
        let skeleton = match self.ranks {
            1 => weighted(&mut self.rng, &threads),
            3 if !small => Self::messages,
            _ => weighted(&mut self.rng, &between_ranks),
        };
        skeleton(self, scripts);
    }

    fn fence(&mut self, scripts: &mut [Script]) {
        let (window, plan) = (self.window.clone(), self.plan());
        let (opening, closing) = (self.perhaps("noprecede"), self.perhaps("nosucceed"));
        for (rank, script) in scripts.iter_mut().enumerate() {
            let untouched = plan.discipline != Discipline::Ring && rank != plan.home;
            let noput = if untouched { self.perhaps("noput") } else { String::new() };
            let Access { calls, loads, .. } = self.access(plan, rank);
            script.push(format!("fence {window}{opening}{noput}"));
            script.extend(calls);
            script.push(format!("fence {window}{closing}{}", self.perhaps("nostore")));
            script.extend(loads);
            script.extend(self.inspect(plan, rank));
        }
    }

    fn pscw(&mut self, scripts: &mut [Script]) {
        let (window, plan) = (self.window.clone(), self.plan());
        let nocheck = if self.one_in(6) { " nocheck" } else { "" };
        for (rank, script) in scripts.iter_mut().enumerate() {
            let origins = (0..self.ranks).filter(|&origin| self.target(plan, origin) == rank);
            let origins: Vec<_> = origins.collect();
            let exposed = !origins.is_empty() || self.one_in(8);
            if exposed {
                script.push(format!("post {window} @ {}{nocheck}", self.group(&origins, rank)));
            }
            if !nocheck.is_empty() {
                script.push("barrier".into());
            }
            let Access { target, calls, loads } = self.access(plan, rank);
            script.push(format!("start {window} @ {}{nocheck}", self.group(&[target], rank)));
            script.extend(calls);
            script.push(format!("complete {window}"));
            script.extend(loads);
            if exposed {
                script.push(self.end_exposure());
                script.extend(self.inspect(plan, rank));
            }
        }
    }

    /// One of the ways in which `rank` can write `members`.
    fn group(&mut self, members: &[usize], rank: usize) -> String {
        if members.len() == self.ranks && self.rng.bool() {
            pick(&mut self.rng, &["all", "0..ranks"]).into()
        } else if members.len() + 1 == self.ranks && !members.contains(&rank) && self.rng.bool() {
            "others".into()
        } else {
            format!("{members:?}")
        }
    }

    fn end_exposure(&mut self) -> String {
        let window = self.window.clone();
        match self.rng.u8(..5) {
            0 => format!("while !test {window} {{ }}"),
            1 => {
                let ended = self.slot();
                format!("{ended} = test {window}; if !{ended} {{ wait {window} }}")
            }
            _ => format!("wait {window}"),
        }
    }

    fn lock(&mut self, scripts: &mut [Script]) {
        let (window, exclusive) = (self.window.clone(), !self.one_in(3));
        let plan = if exclusive { self.plan_with(Discipline::Exclusive) } else { self.plan() };
        for (rank, script) in scripts.iter_mut().enumerate() {
            let access = self.access(plan, rank);
            let target = format!("{window} @ {}", access.target);
            let kind = if exclusive {
                "exclusive".into()
            } else {
                format!("shared{}", self.perhaps("nocheck"))
            };
            script.push(format!("lock {target} {kind}"));
            self.passive(access, format!("unlock {target}"), script);
        }
        self.inspect_after_barrier(plan, scripts);
    }

    fn lock_all(&mut self, scripts: &mut [Script]) {
        let (window, plan) = (self.window.clone(), self.plan());
        for (rank, script) in scripts.iter_mut().enumerate() {
            script.push(format!("lock_all {window}{}", self.perhaps("nocheck")));
            let access = self.access(plan, rank);
            self.passive(access, format!("unlock_all {window}"), script);
        }
        self.inspect_after_barrier(plan, scripts);
    }

    /// The rest of a lock epoch. The results are loaded after a flush or after the `unlock`.
    fn passive(
        &mut self,
        Access { target, calls, loads }: Access,
        unlock: String,
        script: &mut Script,
    ) {
        script.extend(calls);
        if self.one_in(3) {
            script.push(self.flush(target));
            script.extend(loads);
            script.push(unlock);
        } else {
            script.push(unlock);
            script.extend(loads);
        }
    }

    /// Any call that completes the operations to `target` at the origin.
    fn flush(&mut self, target: usize) -> String {
        let (flush, window) = (pick(&mut self.rng, &["flush", "flush_local"]), &self.window);
        match self.rng.u8(..3) {
            0 => format!("{flush}_all {window}"),
            _ => format!("{flush} {window} @ {target}"),
        }
    }

    /// Loads the contended element, if `rank` is a target.
    fn inspect(&mut self, plan: Plan, rank: usize) -> Option<String> {
        let element = format!("{}[{}]", self.window, plan.index);
        (plan.discipline == Discipline::Ring || rank == plan.home).then(|| self.load(&element))
    }

    fn inspect_after_barrier(&mut self, plan: Plan, scripts: &mut [Script]) {
        if self.size == Size::Small || plan.discipline == Discipline::Ring || self.one_in(3) {
            for (rank, script) in scripts.iter_mut().enumerate() {
                script.push("barrier".into());
                script.extend(self.inspect(plan, rank));
            }
        }
    }

    /// Two different ranks.
    fn pair(&mut self) -> (usize, usize) {
        let first = self.rng.usize(..self.ranks);
        (first, (first + self.rng.usize(1..self.ranks)) % self.ranks)
    }

    /// A put that a flag announces. The reader polls the flag, or else looks once.
    fn polled_flag(&mut self, scripts: &mut [Script]) {
        let (w, (writer, reader)) = (self.window.clone(), self.pair());
        let (flag, data) = (self.slot(), self.load(&format!("{w}[0]")));
        scripts[writer].extend([
            format!("lock {w} @ {reader} shared"),
            format!("put {w}[0] @ {reader}, 5"),
            format!("flush {w} @ {reader}"),
            format!("accumulate {w}[1] @ {reader}, replace 99"),
            format!("unlock {w} @ {reader}"),
        ]);
        let (fetch, flush) =
            (format!("fetch_and_op {w}[1] @ {reader}, no_op -> {flag}"), self.flush(reader));
        let reader_script = &mut scripts[reader];
        reader_script.push(format!("lock {w} @ {reader} shared"));
        match self.rng.u8(..4) {
            0 => reader_script.push(format!("while {flag} != 99 {{ {fetch}; {flush} }}")),
            1 => reader_script
                .push(format!("while true {{ {fetch}; {flush}; if {flag} == 99 {{ break }} }}")),
            _ => reader_script.extend([fetch, flush]),
        }
        reader_script.push(format!("if {flag} == 99 {{ sync {w}; {data} }}"));
        reader_script.push(format!("unlock {w} @ {reader}"));
    }

    /// Two ranks take turns at one element, under a lock that is made of the other.
    fn spin_lock(&mut self, scripts: &mut [Script]) {
        let (w, (home, other), free) = (self.window.clone(), self.pair(), self.initial);
        let flush = format!("flush {w} @ {home}");
        for rank in [home, other] {
            let (old, count) = (self.slot(), self.slot());
            let swap = |from, to| {
                format!("compare_and_swap {w}[0] @ {home}, from {from} to {to} -> {old}")
            };
            scripts[rank].extend([
                format!("lock_all {w}"),
                format!("while true {{ {}; {flush}; if {old} != 99 {{ break }} }}", swap(free, 99)),
                format!("get {w}[1] @ {home} -> {count}"),
                flush.clone(),
                format!("put {w}[1] @ {home}, {count} + {}", rank + 1),
                flush.clone(),
                swap(99, free),
                format!("unlock_all {w}"),
            ]);
        }
    }

    /// A plain store and a plain load of one element of a shared window.
    fn shared_memory(&mut self, scripts: &mut [Script]) {
        let (w, (writer, reader)) = (self.window.clone(), self.pair());
        let home = pick(&mut self.rng, &[writer, reader]);
        let (store, load) =
            (format!("{w}[0] @ {home} = 5"), self.load(&format!("{w}[0] @ {home}")));
        let (lock, unlock) = (format!("lock {w} @ {home}"), format!("unlock {w} @ {home}"));
        if self.one_in(3) {
            let (lock, sync) = (format!("{lock} shared"), format!("sync {w}"));
            let (send, receive) = (format!("send to {reader}"), format!("recv from {writer}"));
            scripts[writer].extend([lock.clone(), store, sync.clone(), send, unlock.clone()]);
            scripts[reader].extend([lock, receive, sync, load, unlock]);
        } else {
            scripts[writer].extend([format!("{lock} exclusive"), store, unlock.clone()]);
            scripts[reader].extend([format!("{lock} exclusive"), load, unlock]);
        }
    }

    /// One rank receives from all the others, mostly with wildcards.
    fn messages(&mut self, scripts: &mut [Script]) {
        let receiver = self.rng.usize(..self.ranks);
        let (any_source, any_tag) = (!self.one_in(6), self.rng.bool());
        let senders = (0..self.ranks).filter(|&rank| rank != receiver);
        // Two messages of one sender must arrive in order.
        let copies = if self.ranks == 2 { 2 } else { 1 };
        for (number, sender) in senders.flat_map(|s| std::iter::repeat_n(s, copies)).enumerate() {
            let tag = if any_tag { number + self.rng.usize(..3) } else { 1 };
            let value = self.initial as usize + number * self.rng.usize(1..9);
            scripts[sender].push(format!("send {value} to {receiver} tag {tag}"));

            let slot = self.take_slots(1);
            let source = if any_source { "any".into() } else { sender.to_string() };
            let tag = if any_tag { "any" } else { "1" };
            let status = format!("as {}, {}", self.variable(), self.variable());
            let status = self.perhaps(&status);
            scripts[receiver].push(format!("recv r[{slot}] from {source} tag {tag}{status}"));
            scripts[receiver].push(self.read_back(slot, 1));
        }
    }

    /// Two threads of one rank share its epoch. In a small scenario another rank joins in.
    fn threads_in_epoch(&mut self, scripts: &mut [Script]) {
        let (window, plan) = (self.window.clone(), self.atomic_plan());
        let (host, fenced) = (self.rng.usize(..self.ranks), self.one_in(3));
        let (open, close) = if fenced { ("fence", "fence") } else { ("lock_all", "unlock_all") };
        let mut later = vec![Script::new(); self.ranks];
        let thread = |actor| {
            let Access { target, mut calls, loads } = self.access(plan, actor);
            if fenced || self.rng.bool() {
                later[host].extend(loads);
            } else {
                calls.push(self.flush(target));
                calls.extend(loads);
            }
            calls
        };
        let team = team([0, 1].map(thread));
        everyone(scripts, format!("{open} {window}"));
        scripts[host].extend(team);
        if self.ranks > 1 && self.rng.bool() {
            let (guest, access) = ((host + 1) % self.ranks, self.access(plan, 2));
            scripts[guest].extend(access.calls);
            later[guest] = access.loads;
        }
        everyone(scripts, format!("{close} {window}"));
        scripts.iter_mut().zip(later).for_each(|(script, loads)| script.extend(loads));
        self.inspect_after_barrier(plan, scripts);
    }

    /// Two threads of one rank take turns under a mutex, at a buffer or at a lock epoch.
    fn critical(&mut self, scripts: &mut [Script]) {
        let (window, plan) = (self.window.clone(), self.plan_with(Discipline::Exclusive));
        let (host, total) = (self.rng.usize(..self.ranks), self.take_slots(1));
        let remote = self.rng.bool();
        let thread = |actor: usize| {
            if !remote {
                let update = ["+= 3", "*= 2"][actor];
                return vec![format!("critical m {{ r[{total}] {update} }}")];
            }
            let target = format!("{window} @ {}", plan.home);
            let mut script = vec!["critical m {".into(), format!("lock {target} exclusive")];
            let access = self.access(plan, actor);
            self.passive(access, format!("unlock {target}"), &mut script);
            script.push("}".into());
            script
        };
        scripts[host].extend(team([0, 1].map(thread)));
        if !remote {
            scripts[host].push(self.read_back(total, 1));
        }
    }
}

fn team(threads: [Script; 2]) -> Script {
    [vec!["parallel t in 0..2 {".into()], branches("t", threads.into()), vec!["}".into()]].concat()
}
