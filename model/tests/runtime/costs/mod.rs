//! What common calls ask of the platform and the NIC, from the least to the most on any schedule.
//!
//! These tables hold each call to its fast path. A change that moves a count on purpose renews them
//! with `INSTA_UPDATE=always`.

mod calls;
mod operations;

use crate::{Comm, Machine};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::{Arc, Mutex};
use transom_model::{Costs, measure};
use transom_runtime::{Rank, Result};

/// A name, and its costs on every schedule so far.
type Row = (String, Vec<Costs>);

#[derive(Clone, Default)]
struct Table(Arc<Mutex<Vec<Row>>>);

impl Table {
    /// Runs `body`, and has rank 0 note what it costs.
    fn row<R>(&self, comm: &Comm, name: &str, body: impl FnOnce() -> Result<R>) -> Result<R> {
        let (result, costs) = if comm.rank() == Rank(0) { measure(body) } else { (body(), None) };
        let mut rows = self.0.lock().unwrap();
        match rows.iter_mut().find(|(other, _)| other == name) {
            Some((_, all)) => all.extend(costs),
            None => rows.extend(costs.map(|costs| (name.to_owned(), vec![costs]))),
        }
        result
    }

    fn fill(
        &self,
        machine: Machine,
        ranks: usize,
        body: impl Fn(&Comm, &Table) -> Result<()> + Send + Sync + 'static,
    ) {
        let table = self.clone();
        machine.verify(ranks, move |comm: &Comm| body(comm, &table));
    }

    fn hold(self, subject: &str, machine: Machine) {
        let mut text = String::new();
        for (name, all) in self.0.lock().unwrap().iter() {
            let kinds: BTreeSet<_> = all.iter().flat_map(|costs| costs.counts.keys()).collect();
            let cell = |kind: &str| {
                let counts = || all.iter().map(|costs| costs.counts.get(kind).map_or(0, |&n| n));
                match (counts().min().unwrap(), counts().max().unwrap()) {
                    (least, most) if least == most => format!("{most} {kind}"),
                    (least, most) => format!("{least}-{most} {kind}"),
                }
            };
            let cells: Vec<_> = kinds.into_iter().map(|kind| cell(kind)).collect();
            writeln!(text, "{name}: {}", cells.join(", ")).unwrap();
            let waits: BTreeSet<_> = all.iter().flat_map(|costs| &costs.waits).collect();
            waits.iter().for_each(|cause| writeln!(text, "    may wait for {cause}").unwrap());
        }
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path("../../../../snapshots/costs");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| {
            insta::assert_snapshot!(format!("{subject}_{machine:?}").to_lowercase(), text)
        });
    }
}
