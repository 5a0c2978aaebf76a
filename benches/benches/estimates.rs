//! How close `import` comes to a recording, on programs that its cost model was not fitted on.
//!
//! `cargo bench -p clinit-benches --bench estimates -- fitted` judges it on those that it was fitted on.

use std::collections::HashMap;

use clinit_benches::{
    figures::{Table, count, judged},
    filter, is_smoke_test,
    startups::{FITTED, HELD_OUT, Times, label, times},
};
use clinit_testkit::jdks;
use statrs::statistics::{Data, OrderStatistics, RankTieBreaker, Statistics};

fn main() {
    let Some(jdk) = jdks().into_iter().find(|jdk| jdk.home.join("jmods").exists()) else { return };
    let startups = if filter() == "fitted" { &FITTED[..] } else { &HELD_OUT };
    let (programs, runs) = if is_smoke_test() { (1, 1) } else { (startups.len(), 9) };
    let mut table = Table::new(
        "estimates",
        "Program | Initializers | Estimated from | Recall | Precision | Both without the JDK | Correlation | Summed self time",
    );
    table.row("Target | | | 80% | | | 0.6");
    for startup in &startups[..programs] {
        let observed = startup.observe(&jdk, runs);
        let initializers = |mut all: HashMap<String, Times>| {
            all.retain(|name, _| observed.has_initializer(name));
            all
        };
        let recorded = initializers(times(&observed.recordings));
        for (basis, estimate) in [
            ("`--entry`", observed.from_entry()),
            ("Its class list", observed.from_class_list()),
            ("Its load log", observed.from_load_log()),
        ] {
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
            let (recall, correlation) = (percent(recorded.len()), spearman(&real, &guessed));
            table.row(format!(
                "{} | {} | {basis} | {} | {:.0}% | {:.0}%, {:.0}% | {} | {:.2}",
                label(startup.command),
                count(recorded.len()),
                judged(format!("{recall:.0}%"), recall >= 80.0),
                percent(estimated.len()),
                own_found / own_recorded,
                own_found / own_estimated.max(1.0),
                judged(format!("{correlation:.2}"), correlation >= 0.6),
                guessed.iter().sum::<f64>() / real.iter().sum::<f64>(),
            ));
        }
    }
    table.publish();
}

fn spearman(a: &[f64], b: &[f64]) -> f64 {
    let [a, b] = [a, b].map(|values| Data::new(values.to_vec()).ranks(RankTieBreaker::Average));
    (&a).covariance(&b) / ((&a).std_dev() * (&b).std_dev())
}
