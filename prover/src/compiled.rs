//! Compiles a test in a folder of its own, and runs it there.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, Read},
    path::{self, Path, PathBuf},
    process::Command,
    time::Duration,
};

use tempfile::TempDir;

use crate::{JavaTest, Prover, child, reason};

/// The compiler runs none of the library's code, so the user's limit is not for it.
const COMPILE_LIMIT: Duration = Duration::from_secs(120);
/// The test keeps the limit itself and says where it stood. It is killed if it is this late.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) struct CompiledTest<'p> {
    prover: &'p Prover,
    class: String,
    folder: PathBuf,
    _deletes_folder: TempDir,
}

impl<'p> CompiledTest<'p> {
    pub fn new(prover: &'p Prover, test: &JavaTest) -> Result<Self, String> {
        let temporary = tempfile::Builder::new().prefix("clinit-prove").tempdir();
        let temporary = temporary.map_err(|error| {
            not_run(io::Error::other(format!("set TMPDIR to a folder that can be written: {error}")))
        })?;
        let folder = path::absolute(temporary.path()).map_err(not_run)?;
        fs::write(folder.join(&test.file_name), &test.source).map_err(not_run)?;
        fs::create_dir(folder.join("classes")).map_err(not_run)?;

        // The folder is still empty, so no source, processor or plug-in is taken from the library.
        let mut javac = Command::new(&prover.javac);
        javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-Duser.language=en", "-nowarn"]);
        javac.args(["-proc:none", "-processorpath", "classes", "-sourcepath", "classes", "-d", "classes"]);
        javac.arg("-cp").arg(&prover.class_path).arg(&test.file_name);
        let ended = child::run(javac, &folder, COMPILE_LIMIT, &prover.stop).map_err(not_run)?;
        let child::Ended { status, output } = ended.ok_or("javac did not finish")?;
        let class = test.file_name.trim_end_matches(".java").to_owned();
        if !status.success() {
            return Err(reason::without_generated_names(&reason::of_javac(&output), &class));
        }
        Ok(Self { prover, class, folder, _deletes_folder: temporary })
    }

    /// Whether the hazard happens, or else why not.
    pub fn show_hazard(&self) -> Result<(), String> {
        self.run("hazard", "PROVED")
    }

    /// Whether the remedy prevents it, or else what went wrong.
    pub fn try_remedy(&self) -> Result<(), String> {
        self.run("remedy", "PREVENTED")
    }

    fn run(&self, purpose: &str, success: &str) -> Result<(), String> {
        let Self { prover, class, folder, .. } = self;
        let verdict_file = folder.join("classes").join(purpose).with_extension("verdict");
        let property = |name: &str, value: &Path| OsString::from_iter([name.as_ref(), value.as_os_str()]);
        let mut java = Command::new(&prover.java);
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
        java.arg(format!("-Dclinit.limit.ms={}", prover.time_limit.as_millis()));
        java.args([property("-Dclinit.verdict=", &verdict_file), property("-Djava.io.tmpdir=", folder)]);
        java.arg("-cp").arg(&prover.class_path).args([class, purpose]);
        let ended = child::run(java, folder, prover.time_limit + GRACE, &prover.stop).map_err(not_run)?;

        let mut verdict = Vec::new();
        _ = File::open(verdict_file)
            .and_then(|file| file.take(4 * reason::LONGEST as u64).read_to_end(&mut verdict));
        let why = match (String::from_utf8_lossy(&verdict).split_once(": "), ended) {
            (Some((word, _)), _) if word == success => return Ok(()),
            (Some((_, why)), _) => why.into(),
            (None, None) => "the time limit ran out".into(),
            (None, Some(child::Ended { status, output })) => {
                format!("the JVM ended before the test did ({status}): {}", reason::of_an_exit(&output))
            }
        };
        Err(reason::without_generated_names(&why, class))
    }
}

fn not_run(error: io::Error) -> String {
    format!("the test could not be run: {error}")
}
