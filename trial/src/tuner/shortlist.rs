//! Which changes to the code are worth a trial: those that were asked for, or else the most promising.

use clinit_analysis::{Action, Advice, Change, Evidence, Knowledge, Saving, WhatIf, select_classes};
use clinit_runtime::{ClaimId, Engine, Mistake, Scenario, did_you_mean};

use crate::{
    Settings,
    baseline::{Baseline, file_name},
    classes::{Classes, Lazy},
    deadlocks::Code,
    rewrite::text,
};

const MOST_FIELDS: usize = 8;
const MOST_THREADS: usize = 3;

#[derive(Default)]
pub(super) struct Requests {
    pub lazy: Vec<Lazy>,
    pub background: Vec<String>,
}

/// Each change with its prediction.
#[derive(Default)]
pub(super) struct Shortlist {
    pub lazy: Vec<(Lazy, Option<Saving>)>,
    pub background: Vec<(String, Option<Saving>)>,
    /// How many more would save something, by simulation.
    pub passed_over: usize,
}

impl Requests {
    pub fn resolve(settings: &Settings, scenario: &Scenario, classes: &Classes) -> Result<Self, String> {
        let class = |pattern: &str| match select_classes(scenario, pattern)?[..] {
            [class] => Ok(file_name(scenario.class_name(class)).to_owned()),
            ref several => Err(Mistake::new(format!("`{pattern}` matches {} classes", several.len()))
                .with_help("name one; the flag may be repeated")),
        };
        let lazy = |pattern: &String| {
            let as_a_class = class(pattern).map(|class| Lazy { class, field: None });
            let split = pattern.rsplit_once('.').and_then(|(owner, field)| Some((class(owner).ok()?, field)));
            let Some((class, field)) = split else { return as_a_class };
            let known: Option<Vec<_>> =
                classes.read(&class).map(|file| file.fields.iter().map(|field| text(&field.name)).collect());
            match known.filter(|known| known.iter().all(|name| name != field)) {
                None => Ok(Lazy { class, field: Some(field.into()) }),
                Some(known) => as_a_class.map_err(|_| {
                    let help = did_you_mean(field, known.iter().map(String::as_str))
                        .unwrap_or("name a static field, or the class alone".into());
                    Mistake::new(format!("{class} has no field `{field}`")).with_help(help)
                }),
            }
        };
        let requests = || {
            let background =
                settings.background.iter().map(|pattern| class(pattern)).collect::<Result<_, _>>()?;
            Ok(Self { lazy: settings.lazy.iter().map(lazy).collect::<Result<_, _>>()?, background })
        };
        requests().map_err(|mistake: Mistake| mistake.to_string())
    }

    pub fn is_empty(&self) -> bool {
        self.lazy.is_empty() && self.background.is_empty()
    }

    pub fn predicted(self, baseline: &Baseline) -> Shortlist {
        let what_if = |action, class: &str| {
            let changes = [Change::new(action, vec![baseline.run[baseline.claim(class)?].class])];
            WhatIf::of(&baseline.scenario, &baseline.run, &changes, Engine::Virtual, &baseline.options)
                .ok()?
                .saving
        };
        let lazy = self.lazy.into_iter().map(|lazy| {
            let mut saving = what_if(Action::Lazy, &lazy.class);
            if let (Some(saving), Some(field)) = (&mut saving, &lazy.field) {
                let inclusive_ns = baseline.field(&lazy.class, field).map_or(0, |field| field.inclusive_ns);
                saving.possible_ns = saving.possible_ns.min(inclusive_ns as i64);
            }
            (lazy, saving)
        });
        let background =
            self.background.into_iter().map(|class| (class.clone(), what_if(Action::Background, &class)));
        Shortlist { lazy: lazy.collect(), background: background.collect(), passed_over: 0 }
    }
}

impl Shortlist {
    pub fn advised(baseline: &Baseline, code: Option<&Code>, least_gain_ns: u64) -> Result<Self, Mistake> {
        let knowledge = Knowledge {
            code: code.map(|code| &code.dependencies),
            profile: Some(&baseline.profile),
            own_code: &baseline.own_code,
            ..Knowledge::default()
        };
        let advice = Advice::knowing(&baseline.scenario, &baseline.run, &baseline.options, &knowledge)?;
        let (mut list, mut threads) = (Self::default(), Vec::<ClaimId>::new());
        let is_under = |inner, outer| {
            std::iter::successors(Some(inner), |&link| baseline.run[link].parent).any(|link| link == outer)
        };
        let mut suggestions: Vec<_> = advice.suggestions.iter().chain(&advice.warm_ups).collect();
        suggestions.sort_by_key(|one| std::cmp::Reverse(one.saving.possible_ns));
        for one in suggestions {
            let (class, is_worth_it) =
                (baseline.name(one.claim).to_owned(), one.saving.possible_ns as u64 >= least_gain_ns);
            match (one.action, one.field.filter(|_| one.evidence == Evidence::Unread)) {
                (Action::Lazy, Some(field)) if is_worth_it && list.lazy.len() < MOST_FIELDS => {
                    list.lazy.push((
                        Lazy { class, field: Some(advice.fields[field].name.clone()) },
                        Some(one.saving),
                    ));
                }
                (Action::Background, _)
                    if threads
                        .iter()
                        .any(|&other| is_under(one.claim, other) || is_under(other, one.claim)) => {}
                (Action::Background, _) if is_worth_it && threads.len() < MOST_THREADS => {
                    threads.push(one.claim);
                    list.background.push((class, Some(one.saving)));
                }
                (Action::Lazy, Some(_)) | (Action::Background, _) => list.passed_over += 1,
                _ => {}
            }
        }
        Ok(list)
    }
}
