//! Shows a finding of [`clinit_analysis::hazards`] on a real JVM, with a Java test that can go into a bug report.
//!
//! Proving runs the library's code, with the rights of the caller.
//!
//! ```no_run
//! use clinit_analysis::hazards::{Hazards, Reach};
//! use clinit_bytecode::{Paths, Program, installed_jdk};
//! use clinit_prover::Prover;
//!
//! let jdk = installed_jdk().ok_or("there is no JDK")?;
//! let program = Program::read(&Paths::new(["library.jar"]).with_jdk(jdk.clone()))?;
//! let prover = Prover::new(&jdk, vec!["library.jar".into()])?;
//! for finding in Hazards::find(&program, Reach::Public).findings {
//!     println!("{}: {:?}", finding.id, prover.prove(&finding));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod child;
mod compiled;
mod conditions;
mod cycle;
mod entry;
mod head;
mod predictions;
mod reason;
mod source;
mod spelling;
mod types;

use std::{
    collections::HashMap,
    env,
    ffi::OsString,
    path::{self, Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::Duration,
};

use clinit_analysis::hazards::{Finding, Hazards, Proof};
use clinit_bytecode::{Paths, Program};

use crate::{arguments::Style, compiled::CompiledTest, reason::printable};

const JVMS_AT_ONCE: usize = 2;
const LONGEST_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);
/// Inputs that are nothing to a class path, and that `javac` may refuse there.
const NOT_FOR_A_JVM: [&str; 8] = ["aab", "aar", "apk", "apks", "class", "dex", "jmod", "xapk"];

/// Why a finding cannot be tried.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The JDK lacks this program.
    #[error("proving needs a full JDK, and there is no {}; install one, or set JAVA_HOME to one", .0.display())]
    MissingTool(PathBuf),
    /// This cannot be part of a JVM's class path.
    #[error("{} cannot be on a class path; move it to a path with no list separator in it", .0.display())]
    ClassPath(PathBuf),
    /// The JDK or the class path cannot be read.
    #[error(transparent)]
    Read(#[from] clinit_bytecode::Error),
    /// No test of this finding can be written, for this reason.
    #[error("{0}")]
    Untestable(String),
}

/// A Java test of one finding. It needs only a JDK, 8 or newer, and the library.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JavaTest {
    /// The name that its file must have. It has only ASCII letters, digits and `_` before `.java`.
    pub file_name: String,
    /// Its text.
    pub source: String,
}

/// Tries findings on one JDK and class path.
pub struct Prover {
    javac: PathBuf,
    java: PathBuf,
    /// It begins with the test's own classes.
    class_path: OsString,
    program: Program,
    time_limit: Duration,
    stop: Arc<AtomicBool>,
    /// The arguments that proved the finding of each id.
    proving_styles: Mutex<HashMap<String, Style>>,
}

impl Prover {
    /// `class_path` has the inputs that were checked, and then their libraries.
    ///
    /// # Errors
    /// If the JDK has no compiler, or if it or the class path cannot be read.
    pub fn new(jdk_home: &Path, class_path: Vec<PathBuf>) -> Result<Self, Error> {
        let tool = |name: &str| {
            let tool = jdk_home.join("bin").join(format!("{name}{}", env::consts::EXE_SUFFIX));
            path::absolute(&tool).ok().filter(|tool| tool.is_file()).ok_or(Error::MissingTool(tool))
        };
        let (javac, java) = (tool("javac")?, tool("java")?);
        let mut joined = OsString::from("classes");
        let is_for_a_jvm = |entry: &&PathBuf| {
            entry.is_dir()
                || !entry
                    .extension()
                    .is_some_and(|end| NOT_FOR_A_JVM.iter().any(|it| end.eq_ignore_ascii_case(it)))
        };
        for entry in class_path.iter().filter(is_for_a_jvm) {
            let longer =
                path::absolute(entry).ok().and_then(|entry| env::join_paths([Path::new(""), &entry]).ok());
            joined.push(longer.ok_or_else(|| Error::ClassPath(entry.clone()))?);
        }
        let paths =
            Paths::new(Vec::<PathBuf>::new()).with_libraries(class_path).with_jdk(jdk_home.to_owned());
        Ok(Self {
            javac,
            java,
            class_path: joined,
            program: Program::read(&paths)?,
            time_limit: Duration::from_secs(20),
            stop: Arc::default(),
            proving_styles: Mutex::default(),
        })
    }

    /// Sets how long one run of a test may take, up to a day. It is 20 seconds at first.
    pub fn with_time_limit(self, limit: Duration) -> Self {
        Self { time_limit: limit.min(LONGEST_LIMIT), ..self }
    }

    /// Once this is set, the running tests are killed and their files deleted, and no further test starts.
    pub fn with_stop_flag(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    /// Writes the test of a finding, and runs nothing. Once it is proved, this is the test that proved it.
    ///
    /// # Errors
    /// If none can be made.
    pub fn test(&self, finding: &Finding) -> Result<JavaTest, Error> {
        let proving = self.proving_styles.lock().ok().and_then(|styles| styles.get(&finding.id).copied());
        let test = source::test(&self.program, finding, proving.unwrap_or(Style::Built));
        test.map_err(|reason| Error::Untestable(printable(&reason)))
    }

    /// Compiles and runs the test of a finding, with its conditions set.
    pub fn prove(&self, finding: &Finding) -> Proof {
        proof(self.show(finding).map(drop))
    }

    /// Sets the `proof` of each finding, two at a time, and the `remedy_proof` of each proved one that has a class to
    /// initialize first. `progress` gets each one as it is done, on the calling thread.
    pub fn prove_all(&self, findings: &mut [Finding], progress: impl FnMut(&Finding)) {
        self.prove_each(findings.iter_mut(), progress);
    }

    /// The same for `findings` and `possible`, after which each possible hazard that was proved is a finding. It keeps
    /// its conditions. Those in `unreached` are not tried.
    pub fn prove_hazards(&self, hazards: &mut Hazards, progress: impl FnMut(&Finding)) {
        let Hazards { findings, possible, .. } = hazards;
        self.prove_each(findings.iter_mut().chain(possible.iter_mut()), progress);
        findings.extend(possible.extract_if(.., |hazard| hazard.proof == Proof::Proved));
        findings.sort_by(|a, b| (a.hazard, &a.id).cmp(&(b.hazard, &b.id)));
    }

    fn prove_each<'f>(
        &self,
        findings: impl Iterator<Item = &'f mut Finding> + Send,
        mut progress: impl FnMut(&Finding),
    ) {
        let waiting = Mutex::new(findings);
        let next = || waiting.lock().ok()?.next().filter(|_| !self.is_stopped());
        let (sender, done) = mpsc::channel();
        thread::scope(|scope| {
            for sender in vec![sender; JVMS_AT_ONCE] {
                scope.spawn(move || {
                    while let Some(finding) = next() {
                        let shown = self.show(finding);
                        let test = shown.as_ref().ok().filter(|_| finding.initialize_first.is_some());
                        finding.remedy_proof = test.map_or(Proof::NotTried, |test| proof(test.try_remedy()));
                        finding.proof = proof(shown.map(drop));
                        _ = sender.send(&*finding);
                    }
                });
            }
            done.into_iter().filter(|_| !self.is_stopped()).for_each(&mut progress);
        });
    }

    /// The first test that shows the finding, of those that differ in their arguments.
    fn show(&self, finding: &Finding) -> Result<CompiledTest<'_>, String> {
        let (mut tried, mut reasons) = (Vec::new(), Vec::new());
        for style in Style::IN_ORDER_OF_TRIAL {
            let test = source::test(&self.program, finding, style)?;
            if tried.contains(&test) {
                continue;
            }
            let compiled = CompiledTest::new(self, &test);
            match compiled.map(|compiled| compiled.show_hazard().map(|()| compiled)) {
                Ok(Ok(compiled)) => {
                    _ = self.proving_styles.lock().map(|mut styles| styles.insert(finding.id.clone(), style));
                    return Ok(compiled);
                }
                Ok(Err(reason)) => reasons.push((Stage::Ran, reason)),
                Err(reason) => reasons.push((Stage::NotCompiled, reason)),
            }
            tried.push(test);
            if self.is_stopped() {
                break;
            }
        }
        Err(reasons.into_iter().min_by_key(|(stage, _)| *stage).map(|(_, reason)| reason).unwrap_or_default())
    }

    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

/// How far a test got. What happened when one ran says more than why another did not compile.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Ran,
    NotCompiled,
}

fn proof(outcome: Result<(), String>) -> Proof {
    outcome.map_or_else(|reason| Proof::Unproved(printable(&reason)), |()| Proof::Proved)
}
