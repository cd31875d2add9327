//! What keeps a search from covering every schedule, in the words of its report.
//!
//! Each is worded when it is first met, since a worker's sites mean nothing in another process.

use crate::hash::hash;
use crate::report::Files;
use crate::{Site, Source};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Bound {
    /// A loop, by a hash of its site.
    Cut(u64),
    /// Something that the program does, wherever that is.
    Does(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Bounds(BTreeMap<Bound, String>);

impl Bounds {
    pub fn cut(&mut self, site: &Site, source: Option<&Source>) {
        self.0.entry(Bound::Cut(hash(site))).or_insert_with(|| {
            let position = Files::new(source).locate(site);
            format!("the loop at {position} may count its polls, and was cut after three failures")
        });
    }

    pub fn add(&mut self, does: String, site: &Site, source: Option<&Source>) {
        let sentence = || format!("{} {does}", Files::new(source).locate(site));
        self.0.entry(Bound::Does(does.clone())).or_insert_with(sentence);
    }

    pub fn merge(&mut self, other: Bounds) {
        other.0.into_iter().for_each(|(bound, words)| _ = self.0.entry(bound).or_insert(words));
    }

    /// The search starts again. A loop that was cut may just have turned out to end by itself.
    pub fn forget_cuts(&mut self) {
        self.0.retain(|bound, _| !matches!(bound, Bound::Cut(_)));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The cuts come first.
    pub fn sentences(&self) -> Vec<String> {
        let mut sentences: Vec<_> = self.0.values().cloned().collect();
        let cuts = self.0.keys().take_while(|bound| matches!(bound, Bound::Cut(_))).count();
        sentences[..cuts].sort();
        sentences
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_start_forgets_the_cuts_of_a_worker_and_nothing_else() {
        let site = Site::Rust(std::panic::Location::caller());
        let (mut worker, mut all) = (Bounds::default(), Bounds::default());
        worker.cut(&site, None);
        worker.add("calls `f`".to_owned(), &site, None);
        all.merge(postcard::from_bytes(&postcard::to_stdvec(&worker).unwrap()).unwrap());
        assert_eq!(all.sentences().len(), 2);
        all.forget_cuts();
        assert!(matches!(&all.sentences()[..], [only] if only.ends_with("calls `f`")));
    }
}
