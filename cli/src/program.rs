//! The flags of the commands that read compiled code, and the reading itself.

use std::{ffi::OsString, fmt::Display, path::PathBuf};

use anyhow::{Result, ensure};
use clinit_analysis::Dependencies;
use clinit_bytecode::{Paths, Profile, ProfileKind, Program, Usage, installed_jdk, split_class_path};
use clinit_report::text::count;
use clinit_runtime::{Run, Scenario};

use crate::console;

/// One bad jar can give thousands.
const MOST_WARNINGS: usize = 20;
const ANDROID_EXTENSIONS: [&str; 4] = ["apk", "aab", "aar", "dex"];

/// What to read beside a command's inputs.
#[derive(clap::Args)]
#[command(next_help_heading = "Program")]
pub struct ProgramFlags {
    /// Jars and folders that the program uses, listed as for java; may be repeated
    #[arg(long, value_name = "PATH", visible_alias = "class-path")]
    classpath: Vec<OsString>,
    /// R8's mapping.txt, to show original names [default: an app bundle's own]
    #[arg(long, value_name = "FILE")]
    pub mapping: Option<PathBuf>,
    /// The home of the JDK that the program runs on [default: JAVA_HOME, or that of java on PATH; none for Android]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
    /// Read no JDK, so that its classes are missing
    #[arg(long, conflicts_with = "jdk")]
    no_jdk: bool,
}

impl ProgramFlags {
    /// The entries of every `--classpath`.
    pub fn classpath(&self) -> Vec<PathBuf> {
        self.classpath.iter().flat_map(split_class_path).collect()
    }

    /// The JDK that was named, or else the installed one.
    pub fn jdk(&self) -> Option<PathBuf> {
        self.jdk.clone().or_else(installed_jdk)
    }

    /// The files that the flags name, which no output may replace.
    pub fn files(&self) -> Vec<PathBuf> {
        self.classpath().into_iter().chain(self.mapping.clone()).collect()
    }

    /// Reads `inputs`, with `--classpath` as their libraries. Call [`warn`] with the program's warnings after
    /// the work, since classes and methods are read as they are needed.
    pub fn read(&self, inputs: &[PathBuf]) -> Result<Program> {
        let mut paths = Paths::new(inputs).with_libraries(self.classpath());
        paths.mapping = self.mapping.clone();
        let is_android = |path: &PathBuf| {
            let extension = path.extension().unwrap_or_default();
            ANDROID_EXTENSIONS.iter().any(|android| extension.eq_ignore_ascii_case(android))
        };
        let wants_jdk = !self.no_jdk && !inputs.iter().any(is_android);
        paths.jdk = self.jdk.clone().or_else(|| wants_jdk.then(installed_jdk).flatten());
        let program = Program::read(&paths)?;
        if program.looks_minified() {
            console::note(
                "the code looks minified; for its original names, give its mapping.txt with --mapping",
            );
        }
        Ok(program)
    }

    /// What `--classpath` says of a run's classes. `lacks` is told if it has not all of them.
    pub fn dependencies(
        &self,
        scenario: &Scenario,
        run: &Run,
        lacks: impl FnOnce(String),
    ) -> Result<Option<Dependencies>> {
        let class_path = self.classpath();
        if class_path.is_empty() {
            return Ok(None);
        }
        let program = self.read(&class_path)?;
        let code = Dependencies::of(scenario, run, &program);
        warn(&program.warnings());
        let (known, unknown) = (code.known_classes(run), code.unknown_classes());
        ensure!(
            known > 0 || unknown == 0,
            "--classpath has none of the scenario's classes; give the one that it ran with"
        );
        if unknown > 0 {
            let all = count(known + unknown, "class");
            lacks(format!(
                "--classpath lacks {unknown} of the scenario's {all}; the ranges assume that those use no other"
            ));
        }
        Ok(Some(code))
    }
}

/// Which profiles to apply to a program.
#[derive(clap::Args)]
#[command(next_help_heading = "Program")]
pub struct ProfileFlags {
    /// A text or binary ART profile, a .dm file, preloaded-classes or a JVM class list; may be repeated
    /// [default: the app's own]
    #[arg(long = "profile", value_name = "FILE")]
    pub profiles: Vec<PathBuf>,
    /// Leave out the app's own profile
    #[arg(long)]
    no_own_profile: bool,
}

impl ProfileFlags {
    /// Binds the profiles to `program`, and prints the warnings of that. None if there is no profile.
    pub fn usage(&self, program: &Program) -> Result<Option<Usage>> {
        let mut profiles =
            self.profiles.iter().map(|path| Profile::load(path)).collect::<Result<Vec<_>, _>>()?;
        // What the zygote preloads says nothing of the app, so it replaces nothing.
        if !self.no_own_profile && profiles.iter().all(|profile| profile.kind() == ProfileKind::Preloaded) {
            profiles.extend(program.own_profiles());
        }
        let usage = (!profiles.is_empty()).then(|| Usage::new(program, &profiles));
        usage.iter().for_each(|usage| warn(usage.warnings()));
        Ok(usage)
    }
}

/// Prints the first warnings, and counts the rest.
pub fn warn(warnings: &[impl Display]) {
    warnings.iter().take(MOST_WARNINGS).for_each(console::warning);
    if warnings.len() > MOST_WARNINGS {
        console::warning(count(warnings.len() - MOST_WARNINGS, "more warning"));
    }
}
