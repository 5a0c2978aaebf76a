//! Which process to take, and when its launch began and ended. The rules are those of `android_startups` in Perfetto's
//! standard library.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::survey::{FULLY_DRAWN, INTENT_STARTED, LIFECYCLE, Sign, Survey};
use crate::trace::TraceError;

const KINDS: [&str; 3] = ["cold", "warm", "hot"];
const PROCESSES_NAMED: usize = 8;
/// The kernel keeps 15 bytes of a thread's name, and Android gives a main thread the last of its package's.
const SHORT_NAME_BYTES: usize = 15;

#[derive(Clone, Debug)]
pub(super) struct Launch {
    pub package: String,
    pub start_ns: u64,
    pub end_ns: u64,
    pub kind: Option<&'static str>,
}

pub(super) struct Choice {
    pub process: u32,
    pub name: String,
    pub launch: Option<Launch>,
    /// How many launches the trace has in all.
    pub launches: usize,
}

impl Survey {
    /// The signs that begin a slice on a process's main thread.
    fn on_main_thread(&self, process: u32) -> impl Iterator<Item = (&str, u64)> {
        self.signs.iter().filter_map(move |sign| {
            let (lane, at_ns) = sign.place?;
            (self.owner(lane)? == (process, process)).then_some((&*sign.name, at_ns))
        })
    }

    /// When a launch got to each of [`LIFECYCLE`].
    pub fn lifecycle(&self, process: u32, launch: &Launch) -> [Option<u64>; 3] {
        let within = || {
            self.on_main_thread(process).filter(|(_, at_ns)| (launch.start_ns..launch.end_ns).contains(at_ns))
        };
        LIFECYCLE.map(|wanted| within().filter(|&(name, _)| name == wanted).map(|(_, at_ns)| at_ns).min())
    }

    pub fn reported_fully_drawn(&self, process: u32, from_ns: u64) -> Option<u64> {
        let reports = self
            .on_main_thread(process)
            .filter(|&(name, at_ns)| name.starts_with(FULLY_DRAWN) && at_ns >= from_ns);
        reports.map(|(_, at_ns)| at_ns).min()
    }

    fn span(&self, sign: &Sign) -> Option<(u64, u64)> {
        let (lane, start_ns) = sign.place?;
        Some((
            start_ns,
            self.launch_ends.get(&lane)?.iter().copied().filter(|&end_ns| end_ns > start_ns).min()?,
        ))
    }

    /// From Android 13 `launchingActivity#7` spans a launch, and an instant names its package. Before, `launching: PACKAGE`
    /// ends it, and from Android 10 the last intent before that begins it.
    fn launches(&self) -> Vec<Launch> {
        let numbered = self.signs.iter().filter_map(|completion| {
            let (slice, outcome) = completion.name.split_once(":completed")?;
            let (kind, package) = outcome.split_once(':')?;
            let known = KINDS.into_iter().find(|&known| kind.strip_prefix('-') == Some(known));
            let (start_ns, end_ns) =
                self.signs.iter().filter(|sign| sign.name == slice).find_map(|sign| self.span(sign))?;
            (kind.is_empty() || known.is_some()).then(|| Launch {
                package: package.into(),
                start_ns,
                end_ns,
                kind: known,
            })
        });
        let named = self.signs.iter().filter_map(|sign| {
            let (package, (named_ns, end_ns)) = (sign.name.strip_prefix("launching: ")?, self.span(sign)?);
            let earlier = self
                .signs
                .iter()
                .filter(|it| it.name == INTENT_STARTED || it.name.starts_with("launching: "));
            let earlier = earlier.filter_map(|it| Some((it.place?.1, it.name == INTENT_STARTED)));
            let intent = earlier
                .filter(|&(at_ns, is_intent)| at_ns < named_ns + u64::from(is_intent))
                .max()
                .filter(|last| last.1);
            Some(Launch {
                package: package.into(),
                start_ns: intent.map_or(named_ns, |last| last.0),
                end_ns,
                kind: None,
            })
        });
        const MOST: usize = 200;
        let numbered: Vec<_> = numbered.take(MOST).collect();
        if numbered.is_empty() { named.take(MOST).collect() } else { numbered }
    }

    fn name(&self, process: u32) -> Option<&str> {
        self.process_names.get(&process).or(self.thread_names.get(&process)).map(String::as_str)
    }

    fn is_named(&self, process: u32, wanted: &str) -> bool {
        let is_its_end = |short: &String| short.len() == SHORT_NAME_BYTES && wanted.ends_with(short);
        let is_unnamed = self.process_names.get(&process).is_none_or(|name| !name.contains('.'));
        self.process_names.get(&process).is_some_and(|name| name == wanted)
            || (is_unnamed
                && self.thread_names.get(&process).is_some_and(|name| name == wanted || is_its_end(name)))
    }

    /// Whether it is the package's own process, or a further one such as `com.shop:sync`.
    fn is_of(&self, process: u32, package: &str) -> bool {
        self.is_named(process, package)
            || self.name(process).and_then(|name| name.split_once(':')).is_some_and(|it| it.0 == package)
    }

    /// `wanted` is a name or an id. Without it, the launched app with the most class slices is taken, or `likely` if it
    /// was launched.
    pub fn choose(&self, wanted: Option<&str>, likely: Option<&str>) -> Result<Choice, TraceError> {
        let mut slices = BTreeMap::<u32, u64>::new();
        for (&lane, facts) in &self.lanes {
            self.owner(lane)
                .into_iter()
                .for_each(|(process, _)| *slices.entry(process).or_default() += facts.class_slices);
        }
        if slices.values().all(|&count| count == 0) {
            return Err(TraceError::NoClassSlices);
        }
        let is_wanted =
            |&process: &u32| wanted.is_none_or(|it| self.is_named(process, it) || it.parse() == Ok(process));
        let (candidates, launches): (Vec<_>, _) =
            (slices.keys().copied().filter(is_wanted).collect(), self.launches());
        // A trace may end before the new process is named. It is then known by its part in the launch.
        let is_nameless = |process| self.name(process).is_none_or(|name| !name.contains('.'));
        let starters: BTreeSet<_> =
            self.signs.iter().filter_map(|sign| self.owner(sign.place?.0)).map(|it| it.0).collect();
        let mut best: Option<(_, u32, Launch)> = None;
        for launch in &launches {
            let named = candidates.iter().filter(|&&process| self.is_of(process, &launch.package));
            let nameless = starters
                .iter()
                .filter(|&&it| is_nameless(it) && (is_wanted(&it) || wanted == Some(&launch.package)));
            for &process in named.chain(nameless) {
                let lifecycle = self.lifecycle(process, launch);
                let stage = lifecycle.iter().position(Option::is_some);
                let is_its = self.is_of(process, &launch.package);
                let is_main = is_its && self.is_named(process, &launch.package);
                let activity = lifecycle[1..].iter().any(Option::is_some);
                let rank = (
                    likely == Some(&launch.package),
                    activity,
                    is_main,
                    stage.is_some(),
                    slices[&process],
                    Reverse(launch.start_ns),
                );
                if (is_its || stage.is_some()) && best.as_ref().is_none_or(|(known, ..)| rank > *known) {
                    let kind = launch.kind.or(stage.map(|stage| KINDS[stage]));
                    best = Some((rank, process, Launch { kind, ..launch.clone() }));
                }
            }
        }
        let with_slices: Vec<_> = candidates.iter().copied().filter(|process| slices[process] > 0).collect();
        let of_the_app =
            with_slices.iter().find(|&&process| likely.is_some_and(|it| self.is_named(process, it)));
        let (process, launch) = match (best, &with_slices[..], of_the_app) {
            (Some((_, process, launch)), ..) => (process, Some(launch)),
            (None, &[only], _) | (None, _, Some(&only)) => (only, None),
            _ => return Err(self.no_choice(wanted, with_slices.len(), &slices)),
        };
        let package = launch.as_ref().map(|launch| &*launch.package);
        let name = self.process_names.get(&process).map(String::as_str).filter(|name| name.contains('.'));
        let name =
            name.or(package).or(self.name(process)).map_or_else(|| format!("process {process}"), Into::into);
        Ok(Choice { process, name, launch, launches: launches.len() })
    }

    fn no_choice(&self, wanted: Option<&str>, fitting: usize, slices: &BTreeMap<u32, u64>) -> TraceError {
        let problem = match wanted {
            Some(wanted) if fitting == 0 => format!("no process {wanted:?} loads or verifies a class in it"),
            Some(wanted) => format!("several processes are named {wanted:?}"),
            None => "it has no launch of an app, which the atrace category `am` shows".into(),
        };
        let mut busiest: Vec<_> = slices.iter().filter(|&(_, &count)| count > 0).collect();
        busiest.sort_by_key(|&(_, &count)| Reverse(count));
        let describe = |(&process, count): (&u32, &u64)| {
            format!(
                "{} (id {process}, slices: {count})",
                self.name(process).unwrap_or("unnamed").escape_debug()
            )
        };
        TraceError::NoProcess {
            problem,
            processes: busiest.into_iter().take(PROCESSES_NAMED).map(describe).collect(),
        }
    }
}
