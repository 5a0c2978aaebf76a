//! What a report adds for an Android app: the profile's gaps, and for a launch its verifying and estimated initializers.

use std::{
    cmp::Reverse,
    io::{self, Write},
};

use clinit_runtime::{
    ClaimId,
    observed::{App, Launch, LaunchedClass},
};
use foldhash::HashSet;
use serde::Serialize;

use super::RunReport;
use crate::{
    grid::{BOLD, DIM, write_grid},
    text::{count, printable, time},
};

const DEFAULT_ROWS: usize = 5;

/// Classes, each with a time.
#[derive(Serialize)]
pub(crate) struct Listing<'a> {
    title: String,
    note: &'static str,
    /// What the time is.
    heading: &'static str,
    rows: Vec<(&'a str, u64)>,
}

#[derive(Serialize)]
pub(super) struct AndroidJson<'a> {
    package: Option<&'a str>,
    api_level: Option<u32>,
    start: Option<&'a str>,
    has_profile: Option<bool>,
    not_in_profile: Vec<&'a str>,
    verified: Vec<&'a str>,
    estimated_init_ns: Option<u64>,
}

/// The further keys of a launch's class, and the further columns of its CSV.
#[derive(Default, Serialize)]
pub(super) struct LaunchedJson {
    load_ns: Option<u64>,
    verify_ns: Option<u64>,
    estimated_init_ns: Option<u64>,
}

impl<'a> RunReport<'a> {
    fn app(&self) -> Option<&'a App> {
        self.scenario.info().observed.android.as_ref()
    }

    pub(crate) fn launch(&self) -> Option<&'a Launch> {
        self.scenario.info().observed.launch()
    }

    fn launched(&self, name: &str) -> LaunchedClass {
        self.launch().and_then(|launch| launch.classes.get(name)).copied().unwrap_or_default()
    }

    pub(super) fn launched_json(&self, name: &str) -> LaunchedJson {
        let LaunchedClass { load, verify, estimated_init_ns } = self.launched(name);
        LaunchedJson {
            load_ns: load.map(|[_, ns]| ns),
            verify_ns: verify.map(|[_, ns]| ns),
            estimated_init_ns,
        }
    }

    /// The classes of startup that have a time, longest first.
    fn ranked_by(&self, time_ns: impl Fn(&str, ClaimId) -> Option<u64>) -> Vec<(&'a str, u64)> {
        let in_startup = self.run.claims().filter(|&(claim, _)| self.run.startup_timing(claim).is_some());
        let named = in_startup.map(|(claim, claimed)| (self.scenario.class_name(claimed.class), claim));
        let mut rows: Vec<_> =
            named.filter_map(|(name, claim)| Some((name, time_ns(name, claim)?))).collect();
        rows.sort_by_key(|&(_, ns)| Reverse(ns));
        rows
    }

    fn unprofiled(&self) -> Vec<(&'a str, u64)> {
        let lacked: HashSet<_> =
            self.app().iter().flat_map(|app| &app.unprofiled).map(String::as_str).collect();
        self.ranked_by(|name, claim| {
            lacked.contains(name).then(|| self.run.load_cost_ns(self.run[claim].class))
        })
    }

    fn verified(&self) -> Vec<(&'a str, u64)> {
        let in_startup =
            |&[start_ns, _]: &[u64; 2]| self.run.startup_ns().is_none_or(|end_ns| start_ns < end_ns);
        self.ranked_by(|name, _| self.launched(name).verify.filter(in_startup).map(|[_, ns]| ns))
    }

    fn estimated(&self) -> Vec<(&'a str, u64)> {
        self.ranked_by(|name, _| self.launched(name).estimated_init_ns)
    }

    pub(super) fn android_json(&self) -> Option<AndroidJson<'a>> {
        let (app, names) =
            (self.app()?, |rows: Vec<(&'a str, u64)>| rows.into_iter().map(|(name, _)| name).collect());
        let is_estimated = app.launch.is_some() && app.has_profile.is_some();
        Some(AndroidJson {
            package: app.package.as_deref(),
            api_level: app.api_level,
            start: self.launch().and_then(|launch| launch.kind.as_deref()),
            has_profile: app.has_profile,
            not_in_profile: names(self.unprofiled()),
            verified: names(self.verified()),
            estimated_init_ns: is_estimated.then(|| total_ns(&self.estimated())),
        })
    }

    /// Only a trace shows which classes are really startup's.
    pub(crate) fn listings(&self, most_rows: usize) -> Vec<Listing<'a>> {
        let Some(app) = self.app().filter(|_| self.scenario.info().recording.is_some()) else {
            return Vec::new();
        };
        let (verified, unprofiled, estimated) = (self.verified(), self.unprofiled(), self.estimated());
        let mut listings = vec![
            Listing {
                title: format!("Verified at run time: {} in startup", count(verified.len(), "class")),
                note: "ART verifies a class at run time if it did not when the app was installed. Each time holds the loads inside it.",
                heading: "verifying",
                rows: verified,
            },
            Listing {
                title: format!(
                    "Not in the baseline profile: {} of startup",
                    count(unprofiled.len(), "class")
                ),
                note: "clinit advise gives the rules to add.",
                heading: "load cost",
                rows: unprofiled,
            },
            Listing {
                title: format!(
                    "Estimated, not measured: {} in {}",
                    time(total_ns(&estimated)),
                    count(estimated.len(), "initializer")
                ),
                note: "These are in no other figure. They come from bytecode at a desktop JVM's prices, and a class can load and never be initialized.",
                heading: "estimate",
                rows: estimated,
            },
        ];
        listings.retain(|listing| !listing.rows.is_empty());
        listings.iter_mut().for_each(|listing| listing.rows.truncate(most_rows));
        listings.extend((app.has_profile == Some(false)).then(|| Listing {
            title: "The app has no baseline profile".into(),
            note: "If it is kept apart from the APK, import with --profile.",
            heading: "",
            rows: Vec::new(),
        }));
        listings
    }

    pub(super) fn write_listings(&self, out: &mut dyn Write) -> io::Result<()> {
        for Listing { title, note, heading, rows } in self.listings(self.view.top.unwrap_or(DEFAULT_ROWS)) {
            writeln!(out, "\n{BOLD}{title}{BOLD:#}")?;
            if !rows.is_empty() {
                write_grid(
                    out,
                    &[heading, "<class"],
                    rows.iter().map(|&(name, ns)| vec![time(ns), printable(name).into()]),
                )?;
            }
            writeln!(out, "  {DIM}{note}{DIM:#}")?;
        }
        Ok(())
    }

    /// For `why`.
    pub(crate) fn write_launched(&self, out: &mut dyn Write, name: &str) -> io::Result<()> {
        let LaunchedClass { load, verify, estimated_init_ns } = self.launched(name);
        for (what, slice) in [("Loading", load), ("Verifying", verify)] {
            slice.iter().try_for_each(|&[at_ns, ns]| {
                writeln!(out, "  {what} it took {}, at {}.", time(ns), time(at_ns))
            })?;
        }
        estimated_init_ns.iter().try_for_each(|&ns| {
            writeln!(out, "  Its initializer was not measured; the estimate is {}.", time(ns))
        })?;
        match self.app().is_some_and(|app| app.unprofiled.iter().any(|other| other == name)) {
            true => writeln!(out, "  The baseline profile has no rule for it."),
            false => Ok(()),
        }
    }
}

fn total_ns(rows: &[(&str, u64)]) -> u64 {
    rows.iter().fold(0, |sum, &(_, ns)| sum.saturating_add(ns))
}
