//! The `clinit` binary as users run it, on everything that needs no JVM.

mod analysis;
mod android_estimates;
mod budget;
mod check;
mod dex_details;
mod diff;
mod example;
mod explain;
mod import;
mod import_launches;
mod import_traces;
mod inspect;
mod observed;
mod output;
mod overcount;
mod recipe;
mod recordings;
mod repeats;
mod run;
mod scenarios;
mod schedules;
mod schema;
mod shell;
mod traces;
mod version_1;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clinit"));
    command.args(args).current_dir(workspace()).env_remove("CLICOLOR_FORCE");
    command
}

struct Finished {
    status: i32,
    stdout: String,
    stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }
}

impl Finished {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.stderr))
    }

    #[track_caller]
    fn assert_refused(&self, message: &str) {
        assert!(self.stderr.contains(message), "{}", self.stderr);
        assert_eq!((self.status, self.stdout.as_str()), (2, ""));
    }
}

fn clinit(args: &[&str]) -> Finished {
    command(args).output().unwrap().into()
}

/// One key of each entry of a list.
fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
}

/// Compares with a file in `tests/expected`, or with `CLINIT_BLESS=1` rewrites it for review.
#[track_caller]
fn assert_expected(name: &str, actual: &str) {
    let path = workspace().join("cli/tests/expected").join(name);
    if env::var_os("CLINIT_BLESS").is_some() {
        fs::write(&path, actual).unwrap();
    }
    assert_eq!(actual, fs::read_to_string(path).unwrap().replace("\r\n", "\n"));
}

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("clinit é ").tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    fn file(&self, name: &str, content: impl ToString) -> String {
        let path = PathBuf::from(self.path(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content.to_string()).unwrap();
        self.path(name)
    }
}
