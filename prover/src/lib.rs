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

mod child;
mod entry;
mod source;
mod spelling;

use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    io::{self, Read},
    path::{self, Path, PathBuf},
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::Duration,
};

use clinit_analysis::hazards::{Finding, Proof};
use clinit_bytecode::{Paths, Program};

const JVMS_AT_ONCE: usize = 2;
/// The compiler runs none of the library's code, so the user's limit is not for it.
const COMPILE_LIMIT: Duration = Duration::from_secs(120);
/// The test keeps the limit itself and says where it stood. It is killed if it is this late.
const GRACE: Duration = Duration::from_secs(2);
const LONGEST_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);
const LONGEST_REASON: usize = 400;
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
        })
    }

    /// Sets how long one test may run, up to a day. It is 20 seconds at first.
    pub fn with_time_limit(self, limit: Duration) -> Self {
        Self { time_limit: limit.min(LONGEST_LIMIT), ..self }
    }

    /// Once this is set, the running tests are killed and their files deleted, and no further test starts.
    pub fn with_stop_flag(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    /// Writes the test of a finding, and runs nothing.
    ///
    /// # Errors
    /// If none can be made.
    pub fn test(&self, finding: &Finding) -> Result<JavaTest, Error> {
        source::test(&self.program, finding).map_err(|reason| Error::Untestable(printable(&reason)))
    }

    /// Compiles and runs the test of a finding.
    pub fn prove(&self, finding: &Finding) -> Proof {
        let run =
            |test| self.run(&test).unwrap_or_else(|error| Err(format!("the test could not be run: {error}")));
        match source::test(&self.program, finding).and_then(run) {
            Ok(()) => Proof::Proved,
            Err(reason) => Proof::Unproved(printable(&reason)),
        }
    }

    /// Sets the `proof` of each finding, two at a time. `progress` gets each one as it is done, on the calling thread.
    pub fn prove_all(&self, findings: &mut [Finding], mut progress: impl FnMut(&Finding)) {
        let waiting = Mutex::new(findings.iter_mut());
        let is_stopped = || self.stop.load(Ordering::Relaxed);
        let next = || waiting.lock().ok()?.next().filter(|_| !is_stopped());
        let (sender, done) = mpsc::channel();
        thread::scope(|scope| {
            for sender in vec![sender; JVMS_AT_ONCE] {
                scope.spawn(move || {
                    while let Some(finding) = next() {
                        finding.proof = self.prove(finding);
                        _ = sender.send(&*finding);
                    }
                });
            }
            done.into_iter().filter(|_| !is_stopped()).for_each(&mut progress);
        });
    }

    fn run(&self, test: &JavaTest) -> io::Result<Result<(), String>> {
        let folder = tempfile::Builder::new().prefix("clinit-prove").tempdir().map_err(|error| {
            io::Error::other(format!("set TMPDIR to a folder that can be written: {error}"))
        })?;
        let folder = &path::absolute(folder.path())?;
        fs::write(folder.join(&test.file_name), &test.source)?;
        fs::create_dir(folder.join("classes"))?;

        // The folder is still empty, so no source, processor or plug-in is taken from the library.
        let mut javac = Command::new(&self.javac);
        javac.args([
            "-J-XX:TieredStopAtLevel=1",
            "-J-XX:+UseSerialGC",
            "-J-Duser.language=en",
            "-nowarn",
            "-proc:none",
        ]);
        javac.args(["-processorpath", "classes", "-sourcepath", "classes", "-d", "classes", "-cp"]);
        javac.arg(&self.class_path).arg(&test.file_name);
        let Some(compiled) = child::run(javac, folder, COMPILE_LIMIT, &self.stop)? else {
            return Ok(Err("javac did not finish".into()));
        };
        if !compiled.status.success() {
            let error = compiled.output.lines().find_map(|line| Some(line.split_once("error: ")?.1));
            return Ok(Err(format!(
                "the test does not compile: {}",
                error.unwrap_or(compiled.output.trim())
            )));
        }

        let verdict_file = folder.join("classes/verdict");
        let property =
            |name: &str, value: &Path| [name.as_ref(), value.as_os_str()].into_iter().collect::<OsString>();
        let mut java = Command::new(&self.java);
        java.args([
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            &format!("-Dlimit.ms={}", self.time_limit.as_millis()),
        ]);
        java.args([property("-Dverdict=", &verdict_file), property("-Djava.io.tmpdir=", folder)]);
        java.arg("-cp").arg(&self.class_path).arg(test.file_name.trim_end_matches(".java"));
        let ended = child::run(java, folder, self.time_limit + GRACE, &self.stop)?;

        let mut verdict = Vec::new();
        _ = File::open(verdict_file)
            .and_then(|file| file.take(4 * LONGEST_REASON as u64).read_to_end(&mut verdict));
        Ok(match (String::from_utf8_lossy(&verdict).split_once(": "), ended) {
            (Some(("PROVED", _)), _) => Ok(()),
            (Some(("UNPROVED", reason)), _) => Err(reason.into()),
            (_, None) => Err("the time limit ran out".into()),
            (_, Some(child::Ended { status, output })) => {
                let said = output.lines().find(|line| line.contains("Error") || line.contains("Exception"));
                let said = said.map(|line| format!(": {}", line.trim())).unwrap_or_default();
                Err(format!("the JVM ended before the test did ({status}){said}"))
            }
        })
    }
}

/// A reason may quote the library, and goes to a terminal.
fn printable(reason: &str) -> String {
    let first_line = reason.lines().next().unwrap_or_default();
    first_line.chars().map(|each| if each.is_control() { ' ' } else { each }).take(LONGEST_REASON).collect()
}
