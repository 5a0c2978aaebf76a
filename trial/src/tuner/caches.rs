//! The trials that need no change to the code: a cache, an unpacked jar, and the quick compiler alone.

use std::{env, ffi::OsString, fs, path::Path};

use clinit_analysis::{
    CacheAdvice, CacheKind,
    cache::{classes_by_way, has_working_cache, path_in_the_way},
    prediction_options,
    tuning::{Edit, NestedJar, Outcome, Repacking, Verdict},
};
use clinit_runtime::{Options, Scenario, observed::Way};

use super::Tuner;
use crate::{
    jars,
    runner::{Halt, Setup, Watch},
};

/// A cache that is predicted to save less than this many percent gets few runs.
const SLIGHT: u64 = 5;

/// The command as it has to be for a cache, but without one.
#[derive(Clone)]
pub(super) struct Ground {
    pub setup: Setup,
    pub class_path: String,
    pub repacking: Repacking,
}

/// A result that may be a reason not to try.
pub(super) type Attempt<T> = Result<Result<T, String>, Halt>;

impl Tuner<'_> {
    pub(super) fn try_caches(&mut self, recording: &Scenario, leaves_time: bool) -> Result<(), Halt> {
        let advice = CacheAdvice::of(recording, &prediction_options(recording, &Options::default()));
        let (kind, unchanged) = (CacheKind::of(recording), self.unchanged.clone());
        let mut ground = Ground {
            setup: unchanged.clone(),
            class_path: self.jvm.class_path.clone(),
            repacking: Repacking::default(),
        };
        let unpacked =
            jars::nested(&self.jvm.class_path).map(|jar| Ok((self.unpack(&jar)?, jar))).transpose()?;
        if let Some((Ok(unpacked), _)) = &unpacked {
            ground = unpacked.clone();
        }
        let cached = match (kind, recording.info().recording.as_ref().is_some_and(|recording| recording.uses_cache)) {
            (_, true) if has_working_cache(recording) => Err("the command already uses one".into()),
            (_, true) => Err("the command names one that its JVM does not use; build that again, or tune the command without it".into()),
            (None, _) => Err("only JDK 10 and newer can cache an application's classes".into()),
            (Some(kind), _) => self.first_cache(kind, &mut ground, classes_by_way(recording).contains_key(&Way::Folder))?,
        };

        self.tuning.unseen.extend(path_in_the_way(recording));
        let predicted = advice.map(|advice| advice.saving);
        let mut entries =
            vec![(Edit::Cache { kind, repacking: ground.repacking.clone() }, predicted, cached)];
        entries.extend(
            unpacked.map(|(unpacked, jar)| (Edit::Unpack(jar), None, unpacked.map(|ground| ground.setup))),
        );
        let heads: Vec<_> = entries.iter().filter_map(|(.., setup)| setup.as_ref().ok()).collect();
        let is_slight =
            predicted.is_some_and(|saving| (saving.possible_ns as u64) < SLIGHT * self.least_gain_ns());
        let share = match (leaves_time, is_slight) {
            (false, _) => [0.7, 0.5],
            (true, false) => [0.5, 0.14],
            (true, true) => [0.14; 2],
        };
        let (outcomes, halt) = self.contest("timing the cache", share, &unchanged, &heads);
        let mut outcomes = outcomes.into_iter();
        for (edit, predicted, setup) in entries {
            let outcome = setup
                .as_ref()
                .map_or_else(Outcome::not_tried, |_| outcomes.next().expect("one for each head"));
            let is_first_gain = outcome.verdict == Verdict::Faster && self.kept.trials.is_empty();
            let position = self.conclude(edit, predicted, outcome);
            if let (true, Ok(setup)) = (is_first_gain, setup) {
                self.kept.cache = kind.filter(|_| setup.has_cache).map(|kind| (kind, ground.clone()));
                self.kept.add(position, setup);
            }
        }
        halt.map_or(Ok(()), Err)
    }

    pub(super) fn try_quick_compiler(&mut self, share: [f64; 2]) -> Result<(), Halt> {
        let base = self.kept.setup.clone().unwrap_or_else(|| self.unchanged.clone());
        let quick = base.with_option(Edit::QUICK_COMPILER.into());

        let (mut outcomes, halt) = self.contest("timing the quick compiler", share, &base, &[&quick]);
        let outcome = Outcome { on_top_of: self.kept.trials.clone(), ..outcomes.remove(0) };
        // A server goes on long after its match, where the price is paid and nothing was measured.
        let is_kept = outcome.verdict == Verdict::Faster && self.settings.until_output.is_none();
        let position = self.conclude(Edit::QuickCompiler, None, outcome);
        if is_kept {
            self.kept.options.push(Edit::QUICK_COMPILER.into());
            self.kept.add(position, quick);
        }
        halt.map_or(Ok(()), Err)
    }

    /// A JVM refuses to cache if classes come from a folder, and on some releases if one is on the class path at all.
    fn first_cache(
        &mut self,
        kind: CacheKind,
        ground: &mut Ground,
        loads_from_a_folder: bool,
    ) -> Attempt<Setup> {
        let is_full =
            |path: &std::path::PathBuf| fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some());
        let has_folders = env::split_paths(&ground.class_path).any(|path| is_full(&path));
        if !has_folders || (self.jvm.is_native && !loads_from_a_folder) {
            let cached = self.build_cache(kind, &ground.setup, &ground.class_path)?;
            if cached.is_ok() || !has_folders {
                return Ok(cached);
            }
        }
        let mut paths: Vec<_> = env::split_paths(&ground.class_path).collect();
        let mut packed = ground.clone();
        for folder in paths.iter_mut().filter(|path| is_full(path)) {
            let (jar, name) = (self.scratch_file("classes.jar"), folder.display().to_string());
            if let Err(error) = jars::pack(folder, self.scratch.path(), &jar) {
                return Ok(Err(format!(
                    "a JVM caches no class from a folder, and {name} cannot be packed into a jar: {error}"
                )));
            }
            packed.setup.stand_in(&jar, folder);
            packed.repacking.packed_folders.push(name);
            *folder = jar;
        }
        packed.class_path = env::join_paths(paths).unwrap_or_default().to_string_lossy().into_owned();
        if let Err(reason) = self.set_class_path(&mut packed.setup, &packed.class_path) {
            return Ok(Err(format!("a JVM caches no class from a folder, and {reason}")));
        }
        *ground = packed;
        self.build_cache(kind, &ground.setup, &ground.class_path)
    }

    /// It would reach every JVM of the command.
    pub(super) fn set_class_path(&self, setup: &mut Setup, class_path: &str) -> Result<(), String> {
        setup.class_path = Some(class_path.into());
        if self.runner.jvms[1] > 1 {
            Err("the class path of one of several JVMs cannot be changed".into())
        } else {
            Ok(())
        }
    }

    /// Returns `setup` with the cache in use.
    pub(super) fn build_cache(&mut self, kind: CacheKind, setup: &Setup, class_path: &str) -> Attempt<Setup> {
        let file = self.scratch_file(kind.file_name()).display().to_string();
        let mut ran = self.runner.run(
            "building the cache",
            &setup.with_option(kind.training_option(&file)),
            Watch::Training,
        )?;
        if let Some(options) = kind.dumping_options(&file) {
            let java = [self.jvm.home.join("bin/java").into()].into_iter();
            let words = java
                .chain(options.into_iter().chain(["-cp".into(), class_path.into()]).map(OsString::from))
                .collect();
            ran = self.runner.run("building the cache", &Setup { words, ..Setup::default() }, Watch::Tool)?;
        }
        if fs::metadata(&file).is_ok_and(|found| found.len() > 0) && ran.hung_after.is_none() {
            return Ok(Ok(Setup { has_cache: true, ..setup.with_option(kind.using_option(&file)) }));
        }
        let lines = ran.transcript.streams.concat();
        let complaint = lines
            .iter()
            .rfind(|line| ["[error]", "CDS", "AOT", "archive"].iter().any(|word| line.contains(word)));
        let cause =
            ran.hang().or(complaint.cloned()).unwrap_or("it may have ended without a normal shutdown".into());
        Ok(Err(format!("the JVM wrote none: {}", cause.trim_end_matches('.'))))
    }

    /// It is run once, so that a program which needs its launcher still gets a cache of the jar as it is.
    fn unpack(&mut self, jar: &NestedJar) -> Attempt<Ground> {
        let folder = self.scratch_file("unpacked");
        let thin = match jars::unpack(jar, &folder) {
            Ok(thin) => thin,
            Err(error) => return Ok(Err(format!("{} cannot be unpacked: {error}", jar.path))),
        };
        let (mut setup, class_path, mut follows_jar) =
            (self.unchanged.clone(), thin.display().to_string(), false);
        for word in &mut setup.words {
            let Some(text) = word.to_str().map(str::to_owned) else { continue };
            *word = match std::mem::replace(&mut follows_jar, text == "-jar") && text == jar.path {
                true => thin.clone().into(),
                // The word of `sh -c`.
                false => text.replace(&format!("-jar {}", jar.path), &format!("-jar '{class_path}'")).into(),
            };
        }
        if setup.words == self.unchanged.words {
            return Ok(Err(format!(
                "the command has no `-jar {}` to replace; tune the `java` command itself",
                jar.path
            )));
        }
        setup.stand_in(&thin, Path::new(&jar.path));
        let ran = self.runner.run("trying the unpacked jar", &setup, Watch::Plain)?;
        if self.runner.require_success(&ran).is_err() {
            return Ok(Err("the program does not start once it is unpacked".into()));
        }
        Ok(Ok(Ground {
            setup,
            class_path,
            repacking: Repacking { unpacked: Some(jar.clone()), packed_folders: Vec::new() },
        }))
    }
}
