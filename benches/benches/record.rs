//! What recording costs: real startups, plain and recorded, in interleaved rounds.
//!
//! `cargo bench -p clinit-benches --bench record -- javac/25` runs the cases whose name holds that text.
//! `CLINIT_ROUNDS` sets the number of rounds.

use std::{
    env,
    ffi::OsString,
    fs,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use clinit_benches::{clinit_binary, is_smoke_test};
use clinit_testkit::{Jdk, jdks, program};
use tempfile::TempDir;

const ROUNDS: usize = 41;
/// JFR is several times slower, and its effect needs fewer rounds to see.
const JFR_EVERY: usize = 4;
const JFR: &str = "-XX:StartFlightRecording:method-trace=::<clinit>,filename=out.jfr";
const FIRST_JDK_WITH_METHOD_TRACE: u32 = 25;

const WORKLOADS: [&[&str]; 3] = [
    &["javac", "Hello.java"],
    &["mvn", "-o", "-q", "-Dmaven.repo.local=repository", "validate"],
    &["clojure", "-e", "1"],
];
const POM: &str = "<project><modelVersion>4.0.0</modelVersion>\
    <groupId>a</groupId><artifactId>b</artifactId><version>1</version></project>";

fn main() {
    if !cfg!(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")) {
        return println!("record: no back end runs on this platform");
    }
    let filter = env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let (clinit, folder) = (clinit_binary(), TempDir::new().unwrap());
    let folder = folder.path();
    fs::write(folder.join("Hello.java"), "class Hello {}").unwrap();
    fs::write(folder.join("pom.xml"), POM).unwrap();
    // The agent exists as a file only while a command is being recorded.
    let copy = r#"agent=${JAVA_TOOL_OPTIONS#-agentpath:}; agent=${agent%=*}; agent=${agent#\"}; cp "${agent%\"}" agent.so"#;
    let mut extract = Command::new(&clinit);
    extract
        .args(["record", "sh", "-c", copy])
        .env_remove("JAVA_TOOL_OPTIONS")
        .current_dir(folder)
        .output()
        .unwrap();
    // The lock tells the agent that its recorder is alive.
    let agent = fs::File::open(folder.join("agent.so")).expect("the copy of the agent");
    agent.lock().unwrap();

    for jdk in jdks() {
        for command in WORKLOADS.into_iter().take(if is_smoke_test() { 1 } else { WORKLOADS.len() }) {
            let name = format!("record/{}/{}", command[0], jdk.version);
            if name.contains(&filter) && (command[0] == "javac" || program(command[0]).is_some()) {
                Case { clinit: &clinit, folder, jdk: &jdk, command }.measure(&name);
            }
        }
    }
}

struct Case<'a> {
    clinit: &'a Path,
    folder: &'a Path,
    jdk: &'a Jdk,
    command: &'a [&'a str],
}

impl Case<'_> {
    fn measure(&self, name: &str) {
        let agent = format!("-agentpath:\"{}\"=tether", self.folder.join("agent.so").display());
        let mut whole = vec![self.clinit.to_str().unwrap(), "record", "-o", "out.json", "--"];
        whole.extend(self.command);
        let portable = format!("{agent},portable");
        let variants = [
            (self.command, None),
            (self.command, Some(&*agent)),
            (&whole, None),
            (self.command, Some(&*portable)),
        ];
        let mut portable_ratios = vec![];
        let (mut plain, mut jvm_ratios, mut whole_ratios, mut jfr_ratios) = (vec![], vec![], vec![], vec![]);

        self.seconds(self.command, None);
        let rounds = env::var("CLINIT_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
        for round in 0..if is_smoke_test() { 1 } else { rounds } {
            // Each variant takes each place in the round in turn.
            let mut seconds = [0.0; 4];
            for variant in (0..4).map(|place| (place + round) % 4) {
                seconds[variant] = self.seconds(variants[variant].0, variants[variant].1);
            }
            plain.push(seconds[0]);
            jvm_ratios.push(seconds[1] / seconds[0]);
            whole_ratios.push(seconds[2] / seconds[0]);
            portable_ratios.push(seconds[3] / seconds[0]);
            if round % JFR_EVERY == 0 && self.jdk.version >= FIRST_JDK_WITH_METHOD_TRACE {
                jfr_ratios.push(self.seconds(self.command, Some(JFR)) / seconds[0]);
            }
        }
        plain.sort_by(f64::total_cmp);
        println!("{name}: plain {:.0} ms", plain[plain.len() / 2] * 1e3);
        for (what, ratios) in [
            ("recorded JVM", jvm_ratios),
            ("whole command", whole_ratios),
            ("portable JVM", portable_ratios),
            ("JFR", jfr_ratios),
        ] {
            if !ratios.is_empty() {
                println!("RATIO {name}, {what}: {}", median_with_interval(ratios));
            }
        }
    }

    fn seconds(&self, words: &[&str], tool_options: Option<&str>) -> f64 {
        let path = env::var_os("PATH").unwrap_or_default();
        let path: OsString =
            env::join_paths([self.jdk.home.join("bin")].into_iter().chain(env::split_paths(&path))).unwrap();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.folder).stdout(Stdio::null()).stderr(Stdio::null());
        command.env("PATH", path).env("JAVA_HOME", &self.jdk.home).env_remove("JAVA_TOOL_OPTIONS");
        command.envs(tool_options.map(|options| ("JAVA_TOOL_OPTIONS", options)));
        let start = Instant::now();
        assert!(command.status().unwrap().success(), "{command:?} failed");
        start.elapsed().as_secs_f64()
    }
}

/// The interval is between two order statistics, by the sign test, and assumes no distribution.
fn median_with_interval(mut ratios: Vec<f64>) -> String {
    ratios.sort_by(f64::total_cmp);
    let pairs = ratios.len();
    if pairs < 6 {
        return format!("{:.3}× (too few pairs for an interval)", ratios[pairs / 2]);
    }
    let outside = ((pairs as f64 - 1.96 * (pairs as f64).sqrt() - 1.0) / 2.0) as usize;
    let (median, low, high) = (ratios[pairs / 2], ratios[outside], ratios[pairs - 1 - outside]);
    format!("{median:.3}× (95% interval {low:.3} to {high:.3}; {pairs} pairs)")
}
