//! A reader who follows one page from the top, in an empty folder.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use clinit_testkit::{api_demos_apk, espresso_apk, jdks, program, shop, skip};
use tempfile::TempDir;

use crate::{
    matching::{is_like, is_shown},
    page::Block,
    workspace,
};

pub struct Session {
    folder: TempDir,
    jdk: Option<PathBuf>,
}

/// A `console` block that shows something else than its commands print.
pub struct Outdated {
    pub body: String,
    /// Whether the commands themselves ended as they should.
    pub has_right_status: bool,
}

impl Session {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), jdk: None }
    }

    /// `None` if it is missing here, and the test has said so.
    pub fn provide(&mut self, need: &str) -> Option<()> {
        let copy = |file: PathBuf, name: &str| _ = fs::copy(file, self.folder.path().join(name)).unwrap();
        match need {
            "jdk" => self.jdk = Some(jdks().pop()?.home),
            "ApiDemos-debug.apk" => copy(api_demos_apk()?, need),
            "shop-benchmarks" => shop::write_benchmarks(self.folder.path())?,
            "espresso.apk" => copy(espresso_apk()?, need),
            _ if !need.starts_with('/') => _ = program(need)?,
            _ if Path::new(need).exists() => copy(need.into(), need.rsplit('/').next()?),
            _ => {
                skip(need);
                return None;
            }
        }
        Some(())
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// The exit status, and both streams as a terminal would show them.
    pub fn shell(&self, script: &str) -> (Option<i32>, String) {
        let own = Path::new(env!("CARGO_BIN_EXE_clinit")).with_file_name("");
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = [own]
            .into_iter()
            .chain(self.jdk.iter().map(|home| home.join("bin")))
            .chain(env::split_paths(&inherited));
        let output = Command::new("sh")
            .args(["-ec", &format!("exec 2>&1\n{script}")])
            .current_dir(&self.folder)
            .env("PATH", env::join_paths(path).unwrap())
            .env("REPO", workspace())
            .envs(self.jdk.iter().map(|home| ("JAVA_HOME", home)))
            .env_remove("CLICOLOR_FORCE")
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8_lossy(&output.stdout).into())
    }

    pub fn console(&self, block: &Block) -> Result<(), Outdated> {
        let commands = commands(&block.body);
        let last_status = block.value("status").map_or(0, |status| status.parse().unwrap());
        let (mut body, mut is_current, mut has_right_status) = (String::new(), true, true);
        for (index, (command, shown)) in commands.iter().enumerate() {
            let (status, actual) = self.shell(command);
            let fits = if block.has("varies") { is_like(shown, &actual) } else { is_shown(shown, &actual) };
            body += &format!("$ {command}{}", if fits { shown } else { &actual });
            is_current &= fits;
            if status != Some(if index + 1 == commands.len() { last_status } else { 0 }) {
                body += &format!("(the status was {status:?})\n");
                has_right_status = false;
            }
        }
        if is_current && has_right_status { Ok(()) } else { Err(Outdated { body, has_right_status }) }
    }
}

/// Each `$ ` line, with its continuations, and the output under it.
fn commands(body: &str) -> Vec<(String, String)> {
    let mut commands: Vec<(String, String)> = Vec::new();
    for line in body.split_inclusive('\n') {
        match (line.strip_prefix("$ "), commands.last_mut()) {
            (Some(command), _) => commands.push((command.into(), String::new())),
            (None, Some((command, _))) if command.ends_with("\\\n") => *command += line,
            (None, Some((_, shown))) => *shown += line,
            (None, None) => panic!("a console block starts with `$ `, not with {line}"),
        }
    }
    commands
}
