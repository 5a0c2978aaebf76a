//! Real startups, each as its users would type it.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use clinit_testkit::{Jdk, hotspot, npm_file, program, stdout_of};
use tempfile::TempDir;

use crate::programs::Program;

/// A command in a folder of its own.
pub struct Real {
    /// For a table.
    pub name: &'static str,
    /// What a server prints when it is ready.
    pub ready: Option<&'static str>,
    /// The command.
    pub words: Vec<String>,
    folder: TempDir,
}

fn words(first: PathBuf, rest: &str) -> Vec<String> {
    [first.display().to_string()].into_iter().chain(rest.split(' ').map(Into::into)).collect()
}

impl Real {
    /// `openapi-generator validate`.
    pub fn openapi(jdk: &Jdk) -> Option<Self> {
        let mut real = Program::openapi(jdk).map(Self::without_launcher)?;
        // Its folder is named after the package, and JDK 17 caches no class from a path with `=` in it.
        fs::copy(&real.words[2], real.folder().join("openapi-generator.jar")).expect("a writable folder");
        real.words[2] = "openapi-generator.jar".into();
        Some(real)
    }

    /// Tomcat with one empty application.
    pub fn tomcat(jdk: &Jdk) -> Option<Self> {
        Program::tomcat(jdk, false).map(Self::without_launcher)
    }

    fn without_launcher(program: Program) -> Self {
        let (words, name, ready) = (program.plain_words(), program.name, program.ready);
        Self { name, ready, words, folder: program.into_folder() }
    }

    /// Maven on an empty project, with its usual output.
    pub fn maven(_: &Jdk) -> Option<Self> {
        let words = words(program("mvn")?, "-o -Dmaven.repo.local=repository validate");
        Some(Self { name: "Maven", ready: None, words, folder: hotspot::project() })
    }

    /// Clojure on a constant.
    pub fn clojure(_: &Jdk) -> Option<Self> {
        Some(Self {
            name: "Clojure",
            ready: None,
            words: words(program("clojure")?, "-e 1"),
            folder: hotspot::project(),
        })
    }

    /// The JDK's compiler on an empty class.
    pub fn javac(jdk: &Jdk) -> Option<Self> {
        Some(Self {
            name: "javac",
            ready: None,
            words: words(jdk.tool("javac"), "Hello.java"),
            folder: hotspot::project(),
        })
    }

    /// The Kotlin compiler on one line.
    pub fn kotlinc(_: &Jdk) -> Option<Self> {
        let folder = TempDir::new().expect("a temporary folder");
        fs::write(folder.path().join("Hello.kt"), "fun main() = println(1)").expect("a writable folder");
        Some(Self { name: "kotlinc", ready: None, words: words(program("kotlinc")?, "Hello.kt"), folder })
    }

    /// A language server. With no port among its properties, it serves its standard streams.
    pub fn spring_boot(jdk: &Jdk) -> Option<Self> {
        let (server, folder) = (
            npm_file("@pivotal-tools/theia-spring-boot@1.13.0", "language-server")?,
            TempDir::new().expect("a temporary folder"),
        );
        let mut pack = Command::new(jdk.tool("jar"));
        stdout_of(
            pack.arg("c0fm")
                .arg(folder.path().join("boot.jar"))
                .args(["META-INF/MANIFEST.MF", "org", "BOOT-INF"])
                .current_dir(server),
        );
        let words = words(jdk.tool("java"), "--add-opens java.base/java.lang=ALL-UNNAMED -jar boot.jar");
        Some(Self { name: "Spring Boot 2.2", ready: Some("Started BootLang"), words, folder })
    }

    /// Where to run it.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A subcommand of `clinit` that runs it.
    pub fn under(&self, clinit: &Path, jdk: &Jdk, flags: &[&str]) -> Command {
        let mut command = Command::new(clinit);
        jdk.select(&mut command).args(flags).args(self.ready.map(|ready| format!("--until-output={ready}")));
        command.arg("--").args(&self.words).current_dir(self.folder());
        command
    }

    /// The milliseconds that some words take in its folder with a JVM option, until they are ready or end.
    pub fn milliseconds(&self, jdk: &Jdk, words: &[String], option: Option<&str>) -> f64 {
        let mut command = Command::new("sh");
        jdk.select(&mut command)
            .args(["-c", r#"exec "$@" 2>&1"#, "sh"])
            .args(words)
            .current_dir(self.folder());
        command
            .envs(option.map(|option| ("JAVA_TOOL_OPTIONS", option)))
            .stdin(Stdio::null())
            .stdout(Stdio::piped());
        let (start, mut child) = (Instant::now(), command.spawn().expect("a shell"));
        let mut lines = BufReader::new(child.stdout.take().expect("a pipe")).lines().map_while(Result::ok);
        let is_ready = lines.any(|line| self.ready.is_some_and(|ready| line.contains(ready)));
        let elapsed = start.elapsed();
        if is_ready {
            stdout_of(Command::new("sh").args(["-c", &format!("kill {}", child.id())]));
        }
        lines.for_each(drop);
        assert!(
            (child.wait().expect("a child").success() && self.ready.is_none()) || is_ready,
            "{words:?} failed"
        );
        elapsed.as_secs_f64() * 1e3
    }
}
