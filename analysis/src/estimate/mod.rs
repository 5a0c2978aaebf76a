//! A scenario from bytecode alone, for a program that cannot be recorded.

mod costs;
mod entries;
mod fitted;
mod left_out;
mod profiled;
mod script;

use clinit_bytecode::{ClassIndex, MethodIndex, ProfileKind, Program, Role, Usage};
use clinit_flow::{Gap, Scope, Startup};
use clinit_runtime::{ClassId, Mistake, Scenario, observed::Observed};

pub use costs::CostTerms;
use script::{Script, Tasks};

use crate::android::{target_api_level, with_app};

/// A use behind more than six undecided branches is left out.
const LEAST_LIKELIHOOD: f32 = 1.0 / 64.0;
/// A program's own code has far more branches above any one point than an initializer has.
const LEAST_LIKELIHOOD_FROM_ENTRY: f32 = 1e-6;
/// Most branches of a JVM's boot are for options that are seldom given.
const LEAST_LIKELIHOOD_IN_BOOT: f32 = 0.25;

/// A startup as the bytecode suggests it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Estimate {
    /// The scenario, whose origin is [`Estimated`](clinit_runtime::Origin::Estimated).
    pub scenario: Scenario,
    /// How many classes its run initializes.
    pub classes: usize,
    /// How many of them run an initializer.
    pub initializers: usize,
    /// The classes or methods that it starts from, if not from a profile alone, and then the components that intents start.
    pub entries: Vec<String>,
    /// Those that were given and have no `main` or lifecycle method, so that they are only initialized.
    pub idle_entries: Vec<String>,
    /// Whether the profile has none of the app's own entries, as when it holds only its libraries' rules. It then
    /// adds classes, and rules out none.
    pub profile_lacks_entries: bool,
    /// The classes that the code needs and the program lacks, preloaded ones apart, in order of name.
    pub missing_classes: Vec<String>,
    /// How many reflective calls could not be followed.
    pub reflective_calls: usize,
    /// For an Android app, the value that `SDK_INT` was taken to have.
    pub api_level: Option<u32>,
    /// What else of such an app was left out, each as a phrase.
    pub not_followed: Vec<String>,
    terms: Vec<CostTerms>,
}

pub(crate) fn scope<'p>(api_level: Option<u32>) -> Scope<'p> {
    let mut scope = Scope::default();
    scope.follows_platform = true;
    scope.least_likelihood = LEAST_LIKELIHOOD;
    scope.least_likelihood_in_program = LEAST_LIKELIHOOD_FROM_ENTRY;
    scope.api_level = api_level.and_then(|level| level.try_into().ok());
    scope
}

/// The time of a class's own initializer, if it has one.
pub(crate) fn initializer_ns(program: &Program, startup: &mut Startup<'_>, class: ClassIndex) -> Option<u64> {
    let trace = startup.initializer(class)?;
    Some(CostTerms::of(program, class, Some(startup.trace(trace).effort)).work_ns())
}

impl Estimate {
    /// Estimates a startup that begins at `entries`, each a class or `Class#method`, and then uses the startup classes
    /// of `usage`. Without entries it begins where the program's manifest says, unless `usage` is a JVM's class list.
    ///
    /// # Errors
    /// If there is nowhere to begin, or an entry is not in the program.
    pub fn of(program: &Program, entries: &[String], usage: Option<&Usage>) -> Result<Self, Mistake> {
        Self::at_api_level(program, entries, usage, None)
    }

    /// The same on a device of this API level, in place of the one that an Android app targets.
    ///
    /// # Errors
    /// As [`Estimate::of`].
    pub fn at_api_level(
        program: &Program,
        entries: &[String],
        usage: Option<&Usage>,
        api_level: Option<u32>,
    ) -> Result<Self, Mistake> {
        let no_usage = Usage::default();
        let usage = usage.unwrap_or(&no_usage);
        let mut profile = profiled::Profiled::new(program, usage);
        let are_given = !entries.is_empty();
        let start = program.android_start();
        let mut entries = match entries {
            [] if profile.is_empty() => entries::declared(program, &start)?,
            // A JVM's list has the order of the run, and an app's profile has none.
            [] if !usage
                .fits()
                .iter()
                .any(|fit| matches!(fit.kind, ProfileKind::ClassList | ProfileKind::LoadLog)) =>
            {
                entries::declared(program, &start).unwrap_or_default()
            }
            entries => entries.to_vec(),
        };
        let calls = entries
            .iter()
            .map(|entry| entries::calls(program, &start, entry))
            .collect::<Result<Vec<_>, _>>()?;

        let idle = entries.iter().zip(&calls).filter(|(_, calls)| are_given && calls.methods.is_empty());
        let idle_entries = idle.map(|(entry, _)| entry.clone()).collect();

        let own_entries: Vec<_> = match are_given {
            true => calls.iter().map(|calls| calls.class).collect(),
            false => start.application.into_iter().chain(start.launched.iter().copied()).collect(),
        };
        let profile_lacks_entries = profile.trust_only_if_it_lists(&own_entries);

        let api_level = api_level.or(program.is_for_android().then(|| target_api_level(&start)));
        let mut scope = scope(api_level);
        scope.may_run = Box::new(|method: MethodIndex| profile.may_run(method));
        let mut startup = Startup::new(program, scope);
        let mut script = Script::new(program, &profile);
        if !entries.is_empty() {
            for method in entries::jvm_boot(program).into_iter().filter(|_| profile.is_empty()) {
                let trace = startup.calls(method.class, &[method]);
                script.add_to_main(&startup, trace, LEAST_LIKELIHOOD_IN_BOOT);
            }
        }
        let (mut waiting, mut followed, mut has_profile_uses) = (calls, Vec::new(), false);
        while !waiting.is_empty() || !has_profile_uses {
            if waiting.is_empty() {
                profile
                    .uses(&mut startup)
                    .into_iter()
                    .for_each(|(class, site)| script.use_in_main(class, site));
                has_profile_uses = true;
            }
            for calls in waiting.drain(..) {
                script.use_in_main(calls.class, None);
                startup.initializer(calls.class);
                let trace = startup.program_entry(calls.class, &calls.methods);
                script.add_to_main(&startup, trace, LEAST_LIKELIHOOD_FROM_ENTRY);
                followed.push(calls.class);
            }
            if has_profile_uses {
                script.close(&mut startup, LEAST_LIKELIHOOD);
            }
            for class in script.take_launched() {
                if start.components.contains(&class)
                    && !followed.contains(&class)
                    && waiting.iter().all(|it| it.class != class)
                {
                    entries.push(program.name(class));
                    waiting.push(entries::calls(program, &start, &program.name(class))?);
                }
            }
        }

        let name = entries.first().filter(|_| are_given).cloned().or_else(|| {
            let source = program.sources().iter().find(|source| source.role == Role::Input)?;
            let file = source.place.split("!/").next()?;
            Some(std::path::Path::new(file).file_name()?.to_string_lossy().into())
        });
        // The times are too rough for a race between threads to mean anything.
        let (mut scenario, run) = match script.build(name.clone(), Tasks::OnThreads)? {
            (_, run) if !run.deadlock.is_empty() => script.build(name, Tasks::AfterMain)?,
            built => built,
        };
        let terms = script.into_terms();
        let priced = run.classes.iter().filter_map(|claimed| terms.get(claimed.class.index()));
        let initializers = priced.filter(|terms| terms.work_ns() > 0).count();

        let mut not_followed = Vec::new();
        if program.is_for_android() {
            not_followed = left_out::not_followed(program, &start, &followed, &startup);
            scenario = scenario
                .with_observed(Observed { not_followed: not_followed.clone(), ..Observed::default() })?;
            scenario = with_app(scenario, program, Some(usage), api_level)?;
        }

        let missing = startup.gaps().filter_map(|gap| match gap {
            Gap::MissingClass(name) if !usage.preloads(name) => Some(program.original_name(name)),
            _ => None,
        });
        let reflective_calls = startup.gaps().filter(|gap| matches!(gap, Gap::Reflection(_))).count();
        Ok(Self {
            scenario,
            classes: run.classes.len(),
            initializers,
            entries,
            idle_entries,
            profile_lacks_entries,
            missing_classes: missing.collect(),
            reflective_calls,
            api_level,
            not_followed,
            terms,
        })
    }

    /// What the costs of one of the scenario's classes were made from.
    #[doc(hidden)]
    pub fn cost_terms(&self, class: ClassId) -> Option<&CostTerms> {
        self.terms.get(class.index())
    }
}
