//! Real programs, each recorded and estimated, for fitting the cost model and for judging it.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use clinit_analysis::Estimate;
use clinit_bytecode::{Paths, Profile, Program, Role, Usage};
use clinit_runtime::{Options, Scenario, simulate};
use clinit_testkit::{Jdk, hotspot, stdout_of};

use crate::clinit_binary;

const BUILD_XML: &str = r#"<project default="a"><target name="a"><echo>a</echo></target></project>"#;
const SMALI: &str =
    ".class LA;\n.super Ljava/lang/Object;\n.method static a()V\n.registers 0\nreturn-void\n.end method\n";

/// A program from Debian or the JDK.
pub struct Startup {
    /// How to run it. The first word is also its name.
    pub command: &'static [&'static str],
    /// Its code: a jar, a folder of jars, or the name of one of the JDK's modules.
    pub code: &'static str,
    /// Its main class.
    pub entry: &'static str,
}

/// What the model is fitted on.
pub const FITTED: [Startup; 6] = [
    Startup { command: &["groovy", "-e", "1"], code: "/usr/share/groovy/lib", entry: "groovy.ui.GroovyMain" },
    Startup { command: &["ant", "-q"], code: "/usr/share/ant/lib", entry: "org.apache.tools.ant.Main" },
    Startup {
        command: &["smali", "assemble", "A.smali"],
        code: "/usr/share/java/smali.jar",
        entry: "org.jf.smali.Main",
    },
    Startup {
        command: &["jdeps", "-s", "/usr/share/java/jsr305.jar"],
        code: "jdk.jdeps",
        entry: "com.sun.tools.jdeps.Main",
    },
    Startup {
        command: &["keytool", "-list", "-cacerts", "-storepass", "changeit"],
        code: "jdk.crypto.ec",
        entry: "sun.security.tools.keytool.Main",
    },
    Startup {
        command: &["jlink", "--list-plugins"],
        code: "jdk.jlink",
        entry: "jdk.tools.jlink.internal.Main",
    },
];

/// What it is judged on.
pub const HELD_OUT: [Startup; 3] = [
    Startup { command: hotspot::JAVAC, code: "jdk.compiler", entry: "com.sun.tools.javac.Main" },
    Startup { command: hotspot::MAVEN, code: "/usr/share/maven/lib", entry: "org.apache.maven.cli.MavenCli" },
    Startup { command: hotspot::CLOJURE, code: "/usr/share/java/clojure.jar", entry: "clojure.main" },
];

/// How a table names the command: as typed, less the flags that only keep it quiet and offline.
pub fn label(command: &[&str]) -> String {
    let words = command.iter().filter(|word| !["-o", "-q"].contains(word) && !word.starts_with("-D"));
    format!("`{}`", words.copied().collect::<Vec<_>>().join(" "))
}

/// The median times of one class over some runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// Its self time.
    pub self_ns: f64,
    /// The part of that which is not loading.
    pub work_ns: f64,
    /// Its load cost.
    pub load_ns: f64,
}

/// The classes of some runs that have a stable name.
pub fn times(scenarios: &[Scenario]) -> HashMap<String, Times> {
    let mut samples: HashMap<_, Vec<_>> = HashMap::new();
    for scenario in scenarios {
        let mut options = Options::default();
        options.timeline = true;
        let run = simulate(scenario, &options).expect("a run");
        for claimed in run.classes.iter().filter(|claimed| !scenario.is_generated(claimed.class)) {
            let (timing, name) = (claimed.timing, scenario.class_name(claimed.class).to_owned());
            let sample =
                [timing.self_ns(), timing.self_ns() - timing.loading_ns(), run.load_cost_ns(claimed.class)];
            samples.entry(name).or_default().push(sample);
        }
    }
    let medians = |mut samples: Vec<[u64; 3]>| {
        let [self_ns, work_ns, load_ns] = [0, 1, 2].map(|at| {
            samples.sort_by_key(|sample| sample[at]);
            samples[samples.len() / 2][at] as f64
        });
        Times { self_ns, work_ns, load_ns }
    };
    samples.into_iter().map(|(name, samples)| (name, medians(samples))).collect()
}

/// A program that has been run.
pub struct Observed {
    /// Its code, with the JDK's.
    pub program: Program,
    /// Its recordings.
    pub recordings: Vec<Scenario>,
    entry: &'static str,
    class_list: Usage,
    load_log: Usage,
}

impl Startup {
    /// Records it, and has the JVM write its class list and log. It needs a JDK with jmods.
    pub fn observe(&self, jdk: &Jdk, runs: usize) -> Observed {
        let folder = hotspot::project();
        let file = |name: &str| folder.path().join(name);
        for (name, text) in [("build.xml", BUILD_XML), ("A.smali", SMALI)] {
            fs::write(file(name), text).expect("a writable folder");
        }
        let command = |program: &Path| {
            let mut command = Command::new(program);
            jdk.select(&mut command).current_dir(folder.path());
            command
        };
        let [list, log] = ["classes.lst", "classes.log"].map(&file);
        let flags =
            format!("-XX:DumpLoadedClassList={} -Xlog:class+load:file={}", list.display(), log.display());
        stdout_of(
            command(Path::new(self.command[0])).args(&self.command[1..]).env("JAVA_TOOL_OPTIONS", flags),
        );
        let record = |run: usize| {
            let output = file(&format!("{run}.json"));
            stdout_of(
                command(&clinit_binary()).args(["record", "-o"]).arg(&output).arg("--").args(self.command),
            );
            Scenario::load(&output).expect("a recording")
        };
        let is_module = !self.code.starts_with('/');
        let code = if is_module {
            jdk.home.join(format!("jmods/{}.jmod", self.code))
        } else {
            PathBuf::from(self.code)
        };
        let program = Program::read(&Paths::new([code]).with_jdk(jdk.home.clone())).expect("a program");
        let [class_list, load_log] =
            [list, log].map(|file| Usage::new(&program, &[Profile::load(&file).expect("a profile")]));
        Observed {
            recordings: (0..runs).map(record).collect(),
            program,
            entry: self.entry,
            class_list,
            load_log,
        }
    }
}

impl Observed {
    /// The estimate from its main class alone.
    pub fn from_entry(&self) -> Estimate {
        Estimate::of(&self.program, &[self.entry.into()], None).expect("an estimate")
    }

    /// The estimate from the JVM's list of loaded classes.
    pub fn from_class_list(&self) -> Estimate {
        Estimate::of(&self.program, &[], Some(&self.class_list)).expect("an estimate")
    }

    /// The estimate from the JVM's log of loaded classes.
    pub fn from_load_log(&self) -> Estimate {
        Estimate::of(&self.program, &[], Some(&self.load_log)).expect("an estimate")
    }

    /// Whether this is a class of the program's own code, rather than the JDK's.
    pub fn is_own(&self, name: &str) -> bool {
        self.program.find_named(name).is_some_and(|class| self.program.source(class).role != Role::Platform)
    }

    /// Whether the program has a class of this name, with a static initializer.
    pub fn has_initializer(&self, name: &str) -> bool {
        self.program.find_named(name).is_some_and(|class| self.program.class(class).initializer().is_some())
    }
}
