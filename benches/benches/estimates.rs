//! How close `import` comes to a recording, on programs that its cost model was not fitted on.
//!
//! `cargo bench -p clinit-benches --bench estimates -- fitted` judges it on those that it was fitted on.

use std::collections::HashMap;

use clinit_benches::{
    is_smoke_test,
    startups::{FITTED, HELD_OUT, Times, times},
};
use clinit_testkit::jdks;
use statrs::statistics::{Data, OrderStatistics, RankTieBreaker, Statistics};

fn main() {
    let Some(jdk) = jdks().into_iter().find(|jdk| jdk.home.join("jmods").exists()) else { return };
    let startups =
        if std::env::args().any(|argument| argument == "fitted") { &FITTED[..] } else { &HELD_OUT };
    let (programs, runs) = if is_smoke_test() { (1, 1) } else { (startups.len(), 9) };
    for startup in &startups[..programs] {
        let observed = startup.observe(&jdk, runs);
        let initializers = |mut all: HashMap<String, Times>| {
            all.retain(|name, _| observed.has_initializer(name));
            all
        };
        let recorded = initializers(times(&observed.recordings));
        for (basis, estimate) in
            [("entry", observed.from_entry()), ("class list", observed.from_class_list())]
        {
            let estimated = initializers(times(&[estimate.scenario]));
            let both =
                recorded.iter().filter_map(|(name, real)| Some((real.self_ns, estimated.get(name)?.self_ns)));
            let (real, guessed): (Vec<_>, Vec<_>) = both.unzip();
            let percent = |of: usize| 100.0 * real.len() as f64 / of as f64;
            let is_own = |name: &&String| observed.is_own(name);
            let [own_recorded, own_estimated] =
                [&recorded, &estimated].map(|all| all.keys().filter(is_own).count() as f64);
            let own_found = 100.0
                * recorded.keys().filter(is_own).filter(|name| estimated.contains_key(*name)).count() as f64;
            println!(
                "estimates/{}/{basis}: {} recorded initializers, recall {:.0}%, precision {:.0}%, rank correlation {:.2}, \
                 summed self time {:.2}x; of its own {own_recorded}, recall {:.0}%, precision {:.0}%",
                startup.command[0],
                recorded.len(),
                percent(recorded.len()),
                percent(estimated.len()),
                spearman(&real, &guessed),
                guessed.iter().sum::<f64>() / real.iter().sum::<f64>(),
                own_found / own_recorded,
                own_found / own_estimated.max(1.0),
            );
        }
    }
}

fn spearman(a: &[f64], b: &[f64]) -> f64 {
    let [a, b] = [a, b].map(|values| Data::new(values.to_vec()).ranks(RankTieBreaker::Average));
    (&a).covariance(&b) / ((&a).std_dev() * (&b).std_dev())
}
