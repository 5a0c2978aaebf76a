//! The what-if flags of `clinit run`.

use clinit_analysis::{
    Action, Change, Saving, WhatIf, cache::has_working_cache, prediction_options, select_classes,
};
use clinit_runtime::{Engine, Mistake, Options, Run, Scenario, simulate};

#[derive(clap::Args)]
#[command(next_help_heading = "What if (a CLASS is a name, a unique suffix or a glob, and its flag repeats)")]
pub struct WhatIfFlags {
    /// It, its supers and what it uses are initialized before time zero, as in a boot image
    #[arg(long, value_name = "CLASS")]
    preinit: Vec<String>,
    /// Its initializer's own steps move past startup, as with a holder class
    #[arg(long, value_name = "CLASS")]
    lazy: Vec<String>,
    /// A new thread initializes it from the start of main
    #[arg(long, value_name = "CLASS")]
    background: Vec<String>,
    /// Its self time is multiplied, as in app.Config=0.5
    #[arg(long, value_name = "CLASS=FACTOR", value_parser = scaling)]
    scale: Vec<(String, f64)>,
    /// Classes come from a class-data archive or the AOT cache, as far as the recorded JDK can hold them
    #[arg(long)]
    cache: bool,
}

fn scaling(text: &str) -> Result<(String, f64), String> {
    let split = text
        .rsplit_once('=')
        .and_then(|(class, factor)| Some((class.into(), factor.trim().parse::<f64>().ok()?)));
    let valid = split.filter(|(_, factor)| factor.is_finite() && *factor >= 0.0);
    valid.ok_or_else(|| "write a class and a factor of zero or more, such as `app.Config=0.5`".into())
}

impl WhatIfFlags {
    fn patterns(&self) -> impl Iterator<Item = (Action, &String)> {
        let plain = [
            (Action::Lazy, &self.lazy),
            (Action::Preinit, &self.preinit),
            (Action::Background, &self.background),
        ];
        let scaled = self.scale.iter().map(|(pattern, factor)| (Action::Scale(*factor), pattern));
        scaled.chain(
            plain
                .into_iter()
                .flat_map(|(action, patterns)| patterns.iter().map(move |pattern| (action, pattern))),
        )
    }

    pub fn is_empty(&self) -> bool {
        !self.cache && self.patterns().next().is_none()
    }

    /// What the changes save in a scenario whose `run` had these options. None if it lacks a class, or refuses a change.
    pub fn saving(&self, scenario: &Scenario, run: &Run, options: &Options) -> Option<Saving> {
        let changes = self.resolve(scenario).ok().filter(|changes| !changes.is_empty())?;
        let options = prediction_options(scenario, options);
        // A prediction shares the cores of a recording's host, which its plain run does not.
        let before = if options.cores == run.cores { run } else { &simulate(scenario, &options).ok()? };
        WhatIf::of(scenario, before, &changes, Engine::Virtual, &options).ok()?.saving
    }

    fn resolve(&self, scenario: &Scenario) -> Result<Vec<Change>, Mistake> {
        if self.cache && clinit_analysis::android::is_android(scenario) {
            let mistake = Mistake::new("--cache is a JDK's class-data archive, which Android does not have");
            return Err(mistake.with_help("`clinit advise` shows what a baseline profile could save"));
        }
        self.patterns()
            .map(|(action, pattern)| Ok(Change::new(action, select_classes(scenario, pattern)?)))
            .chain(self.cache.then(|| Ok(Change::new(Action::Cache, Vec::new()))))
            .collect()
    }

    /// A change for each flag. It adds a warning for one whose classes the run `before` never initializes.
    pub fn changes(
        &self,
        scenario: &Scenario,
        before: &Run,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Change>, Mistake> {
        let changes = self.resolve(scenario)?;
        for (change, (_, pattern)) in changes.iter().zip(self.patterns()) {
            if !before.classes.iter().any(|claimed| change.classes.binary_search(&claimed.class).is_ok()) {
                warnings.push(format!("the run never initializes `{pattern}`"));
            }
        }
        if self.cache && has_working_cache(scenario) {
            warnings.push(
                "the recording already uses a cache, so --cache only adds the classes that it lacks".into(),
            );
        }
        Ok(changes)
    }
}
