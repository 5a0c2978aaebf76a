//! The unchanged program, as its deep recordings show it.

use clinit_analysis::{
    Asker, Layer, Ownership, TypicalTimes, prediction_options,
    profile::{FieldCost, Profile, Reading},
    tuning::Place,
};
use clinit_runtime::{ClaimId, Mistake, Options, Run, Scenario, Series, observed::StackFrame, simulate};

use crate::classes::{Classes, Main};

pub struct Baseline {
    /// The median run, with each class's median times.
    pub scenario: Scenario,
    pub run: Run,
    pub options: Options,
    pub profile: Profile,
    pub own_code: Vec<String>,
}

/// The run with the median startup time.
pub fn median(scenarios: &[Scenario]) -> Result<(&Scenario, u64), Mistake> {
    let timed = scenarios.iter().map(|scenario| {
        let startup_ns = simulate(scenario, &Options::default())?.startup_ns();
        Ok((startup_ns, (scenario, startup_ns)))
    });
    match timed.collect::<Result<Series<_>, Mistake>>()?.median() {
        Some(&(scenario, Some(startup_ns))) => Ok((scenario, startup_ns)),
        _ => Err(Mistake::new("the program deadlocks, so there is no startup to speed up")),
    }
}

/// The name in a class file, which lacks the number of a second loader.
pub fn file_name(class: &str) -> &str {
    class.split_once('@').map_or(class, |(name, _)| name)
}

impl Baseline {
    pub fn of(scenarios: &[Scenario], own_code: &[String]) -> Result<Self, Mistake> {
        let (mut times, mut profile) = (TypicalTimes::default(), Profile::default());
        for scenario in scenarios {
            times.add(scenario);
            profile.add(scenario, &Options::default());
        }
        let scenario = times.apply_to(median(scenarios)?.0)?;
        let options = prediction_options(&scenario, &Options::default());
        Ok(Self {
            run: simulate(&scenario, &options)?,
            scenario,
            options,
            profile,
            own_code: own_code.into(),
        })
    }

    pub fn ownership(&self) -> Ownership<'_> {
        Ownership::of(&self.scenario, &self.run, &self.own_code)
    }

    pub fn main(&self) -> Option<Main> {
        let (class, observed) = (self.ownership().main_class()?, &self.scenario.info().observed);
        let is_main =
            |frame: &&StackFrame| frame.class == class && frame.method == "main" && frame.line.is_some();
        let entered = observed
            .samples
            .values()
            .flatten()
            .find_map(|sampled| observed.stack(sampled.stack).filter(is_main).last());
        Some(Main { class: class.into(), line: entered.and_then(|frame| frame.line) })
    }

    pub fn name(&self, claim: ClaimId) -> &str {
        file_name(self.scenario.class_name(self.run[claim].class))
    }

    pub fn claim(&self, class: &str) -> Option<ClaimId> {
        let class = self.scenario.graph().find(class)?;
        self.run.claims().find(|(_, claimed)| claimed.class == class).map(|(claim, _)| claim)
    }

    pub fn fields(&self, claim: ClaimId) -> Vec<FieldCost> {
        self.profile.fields(&self.scenario, &self.run, claim).unwrap_or_default()
    }

    pub fn field(&self, class: &str, name: &str) -> Option<FieldCost> {
        self.fields(self.claim(class)?).into_iter().find(|field| field.name == name)
    }

    pub fn is_unread(&self, class: &str, name: &str) -> bool {
        self.field(class, name).is_some_and(|field| matches!(field.reading, Some(Reading::Unread(_))))
    }

    /// The field that an initializer's frame is there for. It goes by the line, since a changed class has other offsets.
    pub fn field_at(&self, frame: &StackFrame) -> Option<String> {
        let lines = self.profile.lines(&self.scenario, self.scenario.graph().find(&frame.class)?)?.lines;
        let line = lines.into_iter().rfind(|line| {
            if frame.line.is_some() { line.line <= frame.line } else { Some(line.offset) <= frame.offset }
        })?;
        line.field.or(line.fills).or(line.prepares)
    }

    /// The innermost frame of the user's own code that leads to a class.
    pub fn own_frame(&self, class: &str) -> Option<String> {
        Asker::of(&self.scenario, &self.run, &self.ownership(), self.claim(class)?)
            .own_frame()
            .map(Into::into)
    }

    pub fn place(&self, classes: &Classes, class: &str, lines: Vec<[u32; 2]>) -> Place {
        let file = classes.read(class).and_then(|class| class.source_file());
        let folders =
            class.rsplit_once('.').map(|(package, _)| package.replace('.', "/") + "/").unwrap_or_default();
        Place {
            class: class.into(),
            is_kotlin: file.as_ref().is_some_and(|file| file.ends_with(".kt")),
            file: file.map(|file| folders + &file),
            lines,
            source: self
                .scenario
                .graph()
                .find(class)
                .and_then(|class| self.scenario.source(class))
                .map(Into::into),
            is_library: self.ownership().layer(class) == Layer::Library,
        }
    }
}
