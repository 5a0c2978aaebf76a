//! What recording costs: real startups, plain and recorded, in interleaved rounds.
//!
//! `cargo bench -p clinit-benches --bench record -- javac/25` runs the cases whose name holds that text.
//! `CLINIT_ROUNDS` sets the number of rounds.

use std::{
    env, fs,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use clinit_benches::{
    clinit_binary,
    figures::{Table, judged, time},
    filter, is_smoke_test,
    startups::{HELD_OUT, label},
};
use clinit_testkit::{Jdk, hotspot, jdks, program};

const ROUNDS: usize = 25;
/// JFR is several times slower, and its effect needs fewer rounds to see.
const JFR_EVERY: usize = 8;
const JFR: &str = "-XX:StartFlightRecording:method-trace=::<clinit>,filename=out.jfr";
const JFR_PROFILE: &str = "-XX:StartFlightRecording=settings=profile,filename=out.jfr";
const FIRST_JDK_WITH_METHOD_TRACE: u32 = 25;

/// Of the recorded JVM, the whole command, the JVM under the portable back end, and the JVM with `--deep`.
const TARGETS: [f64; 4] = [1.05, 1.10, 1.25, 1.15];

fn main() {
    if !cfg!(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")) {
        return println!("record: no back end runs on this platform");
    }
    let (clinit, folder) = (clinit_binary(), hotspot::project());
    let folder = folder.path();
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

    let mut table = Table::new(
        "record",
        "Program | JDK | Plain | Native: the JVM | The whole command | Portable: the JVM | Deep: the JVM | JFR: profile | JFR: initializers",
    );
    table.row(format!("Target | | | {}", TARGETS.map(|target| format!("{target:.2}")).join(" | ")));
    for command in
        HELD_OUT.map(|startup| startup.command).into_iter().take(if is_smoke_test() { 1 } else { 3 })
    {
        for jdk in jdks() {
            let name = format!("{}/{}", command[0], jdk.version);
            if name.contains(&filter()) && (command[0] == "javac" || program(command[0]).is_some()) {
                let cells = Case { clinit: &clinit, folder, jdk: &jdk, command }.measure();
                eprintln!("{name}: {cells}");
                table.row(format!("{} | {} | {cells}", label(command), jdk.version));
            }
        }
    }
    table.publish();
}

struct Case<'a> {
    clinit: &'a Path,
    folder: &'a Path,
    jdk: &'a Jdk,
    command: &'a [&'a str],
}

impl Case<'_> {
    fn measure(&self) -> String {
        let agent = format!("-agentpath:\"{}\"=tether", self.folder.join("agent.so").display());
        let mut whole = vec![self.clinit.to_str().unwrap(), "record", "-o", "out.json", "--"];
        whole.extend(self.command);
        let [portable, deep] = ["portable", "samples"].map(|option| format!("{agent},{option}"));
        let variants = [
            (self.command, None),
            (self.command, Some(&*agent)),
            (&whole, None),
            (self.command, Some(&*portable)),
            (self.command, Some(&*deep)),
        ];
        let (mut plain, mut ratios, mut jfr_ratios) =
            (vec![], [const { vec![] }; TARGETS.len()], [const { vec![] }; 2]);

        self.seconds(self.command, None);
        let rounds = env::var("CLINIT_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
        for round in 0..if is_smoke_test() { 1 } else { rounds } {
            // Each variant takes each place in the round in turn.
            let mut seconds = variants.map(|_| 0.0);
            for variant in (0..variants.len()).map(|place| (place + round) % variants.len()) {
                seconds[variant] = self.seconds(variants[variant].0, variants[variant].1);
            }
            plain.push(seconds[0]);
            ratios.iter_mut().zip(&seconds[1..]).for_each(|(ratios, took)| ratios.push(took / seconds[0]));
            if round % JFR_EVERY == 0 {
                jfr_ratios[0].push(self.seconds(self.command, Some(JFR_PROFILE)) / seconds[0]);
                if self.jdk.version >= FIRST_JDK_WITH_METHOD_TRACE {
                    jfr_ratios[1].push(self.seconds(self.command, Some(JFR)) / seconds[0]);
                }
            }
        }
        plain.sort_by(f64::total_cmp);
        let cells = ratios.into_iter().zip(TARGETS).chain(jfr_ratios.map(|ratios| (ratios, f64::INFINITY)));
        let cells: Vec<_> = cells.map(|(ratios, target)| median_with_interval(ratios, target)).collect();
        format!("{} | {}", time(plain[plain.len() / 2]), cells.join(" | "))
    }

    fn seconds(&self, words: &[&str], tool_options: Option<&str>) -> f64 {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.folder).stdout(Stdio::null()).stderr(Stdio::null());
        self.jdk.select(&mut command).env_remove("JAVA_TOOL_OPTIONS");
        command.envs(tool_options.map(|options| ("JAVA_TOOL_OPTIONS", options)));
        let start = Instant::now();
        assert!(command.status().unwrap().success(), "{command:?} failed");
        start.elapsed().as_secs_f64()
    }
}

/// The interval is between two order statistics, by the sign test, and assumes no distribution.
fn median_with_interval(mut ratios: Vec<f64>, target: f64) -> String {
    ratios.sort_by(f64::total_cmp);
    let Some(&median) = ratios.get(ratios.len() / 2) else { return String::new() };
    let (pairs, digits) = (ratios.len(), if median < 2.0 { 3 } else { 1 });
    let outside = ((pairs as f64 - 1.96 * (pairs as f64).sqrt() - 1.0) / 2.0) as usize;
    let (median, low, high) = (
        judged(format!("{median:.digits$}"), median <= target),
        ratios[outside],
        ratios[pairs - 1 - outside],
    );
    format!("{median} ({low:.0$} to {high:.0$})", digits - usize::from(digits > 1))
}
