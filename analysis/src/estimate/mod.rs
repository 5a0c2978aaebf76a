//! A scenario from bytecode alone, for a program that cannot be recorded.

mod costs;
mod entries;
mod fitted;
mod profiled;
mod script;

use clinit_bytecode::{MethodIndex, ProfileKind, Program, Role, Usage};
use clinit_flow::{Gap, Scope, Startup};
use clinit_runtime::{ClassId, Mistake, Scenario};

pub use costs::CostTerms;
use script::{Script, Tasks};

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
    /// The classes or methods that it starts from, if not from a profile alone.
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
    terms: Vec<CostTerms>,
}

impl Estimate {
    /// Estimates a startup that begins at `entries`, each a class or `Class#method`, and then uses the startup classes
    /// of `usage`. Without entries it begins where the program's manifest says, unless `usage` is a JVM's class list.
    ///
    /// # Errors
    /// If there is nowhere to begin, or an entry is not in the program.
    pub fn of(program: &Program, entries: &[String], usage: Option<&Usage>) -> Result<Self, Mistake> {
        let no_usage = Usage::default();
        let usage = usage.unwrap_or(&no_usage);
        let mut profile = profiled::Profiled::new(program, usage);
        let are_given = !entries.is_empty();
        let entries = match entries {
            [] if profile.is_empty() => entries::declared(program)?,
            // A JVM's list has the order of the run, and an app's profile has none.
            [] if !usage
                .fits()
                .iter()
                .any(|fit| matches!(fit.kind, ProfileKind::ClassList | ProfileKind::LoadLog)) =>
            {
                entries::declared(program).unwrap_or_default()
            }
            entries => entries.to_vec(),
        };
        let calls =
            entries.iter().map(|entry| entries::calls(program, entry)).collect::<Result<Vec<_>, _>>()?;

        let idle = entries.iter().zip(&calls).filter(|(_, calls)| are_given && calls.methods.is_empty());
        let idle_entries = idle.map(|(entry, _)| entry.clone()).collect();

        let start = program.android_start();
        let own_entries: Vec<_> = match are_given {
            true => calls.iter().map(|calls| calls.class).collect(),
            false => start.application.into_iter().chain(start.launched.iter().copied()).collect(),
        };
        let profile_lacks_entries = profile.trust_only_if_it_lists(&own_entries);

        let mut scope = Scope::default();
        scope.follows_platform = true;
        scope.least_likelihood = LEAST_LIKELIHOOD;
        scope.least_likelihood_in_program = LEAST_LIKELIHOOD_FROM_ENTRY;
        scope.may_run = Box::new(|method: MethodIndex| profile.may_run(method));
        let mut startup = Startup::new(program, scope);
        let mut script = Script::new(program, &profile);
        if !entries.is_empty() {
            for method in entries::jvm_boot(program).into_iter().filter(|_| profile.is_empty()) {
                let trace = startup.calls(method.class, &[method]);
                script.add_to_main(&startup, trace, LEAST_LIKELIHOOD_IN_BOOT);
            }
        }
        for calls in calls {
            script.use_in_main(calls.class, None);
            startup.initializer(calls.class);
            let trace = startup.program_entry(calls.class, &calls.methods);
            script.add_to_main(&startup, trace, LEAST_LIKELIHOOD_FROM_ENTRY);
        }
        for (class, site) in profile.uses(&mut startup) {
            script.use_in_main(class, site);
        }
        script.close(&mut startup, LEAST_LIKELIHOOD);

        let name = entries.first().filter(|_| are_given).cloned().or_else(|| {
            let source = program.sources().iter().find(|source| source.role == Role::Input)?;
            let file = source.place.split("!/").next()?;
            Some(std::path::Path::new(file).file_name()?.to_string_lossy().into())
        });
        // The times are too rough for a race between threads to mean anything.
        let (scenario, run) = match script.build(name.clone(), Tasks::OnThreads)? {
            (_, run) if !run.deadlock.is_empty() => script.build(name, Tasks::AfterMain)?,
            built => built,
        };
        let terms = script.into_terms();
        let priced = run.classes.iter().filter_map(|claimed| terms.get(claimed.class.index()));
        let initializers = priced.filter(|terms| terms.work_ns() > 0).count();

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
            terms,
        })
    }

    /// What the costs of one of the scenario's classes were made from.
    #[doc(hidden)]
    pub fn cost_terms(&self, class: ClassId) -> Option<&CostTerms> {
        self.terms.get(class.index())
    }
}
