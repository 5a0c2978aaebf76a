//! The real programs that the gate and deep recordings are tried on. The gate's constants were chosen on others.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use clinit_testkit::{Jdk, skip, stdout_of, wheel_file};
use tempfile::TempDir;

use crate::workspace;

/// Debian's `tomcat10-common`.
const TOMCAT: &str = "/usr/share/tomcat10";

/// One of them, in a folder of its own, behind a launcher that can add time to an initializer.
pub struct Program {
    /// For a table.
    pub name: &'static str,
    /// What a server prints when it is ready.
    pub ready: Option<&'static str>,
    folder: TempDir,
    java: PathBuf,
    /// From the class path on.
    words: String,
}

impl Program {
    /// `openapi-generator validate`.
    pub fn openapi(jdk: &Jdk) -> Option<Self> {
        let jar = wheel_file("openapi-generator-cli==7.14.0", "openapi_generator_cli/openapi-generator.jar")?;
        let words = format!(
            ".:{} Launcher org.openapitools.codegen.OpenAPIGenerator validate -i api.yaml",
            jar.display()
        );
        Some(Self::build("openapi-generator", None, jdk, words, &["api.yaml"]))
    }

    /// Unless it is told to skip them, it searches its own jars for annotations: a long stretch that loads no class.
    pub fn tomcat(jdk: &Jdk, scans_jars: bool) -> Option<Self> {
        if !Path::new(TOMCAT).exists() {
            skip(TOMCAT);
            return None;
        }
        let words = format!(
            ".:{TOMCAT}/bin/bootstrap.jar:{TOMCAT}/bin/tomcat-juli.jar -Dcatalina.home={TOMCAT} -Dcatalina.base=. \
             Launcher org.apache.catalina.startup.Bootstrap startd"
        );
        let (name, files): (_, &[_]) = match scans_jars {
            true => ("Tomcat, scanning jars", &["conf/server.xml"]),
            false => ("Tomcat", &["conf/server.xml", "conf/catalina.properties"]),
        };
        let program = Self::build(name, Some("Server startup in"), jdk, words, files);
        fs::create_dir_all(program.folder.path().join("webapps/ROOT")).expect("a writable folder");
        Some(program)
    }

    fn build(
        name: &'static str,
        ready: Option<&'static str>,
        jdk: &Jdk,
        words: String,
        files: &[&str],
    ) -> Self {
        let (sources, folder) =
            (workspace().join("benches/programs/gate"), TempDir::new().expect("a temporary folder"));
        stdout_of(
            Command::new(jdk.tool("javac"))
                .arg("-d")
                .arg(folder.path())
                .args(["Launcher.java", "Tables.java"])
                .current_dir(&sources),
        );
        for file in files {
            let place = folder.path().join(file);
            fs::create_dir_all(place.with_file_name(""))
                .and_then(|()| fs::copy(sources.join(file), place))
                .expect("a writable folder");
        }
        Self { name, ready, folder, java: jdk.tool("java"), words }
    }

    /// Where to run it.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Keeps the folder for as long as the result lives.
    pub fn into_folder(self) -> TempDir {
        self.folder
    }

    /// The command without the launcher.
    pub fn plain_words(&self) -> Vec<String> {
        let words = self.words.trim_start_matches(".:").split(' ').filter(|&word| word != "Launcher");
        [&*self.java.to_string_lossy(), "-cp"].into_iter().chain(words).map(Into::into).collect()
    }

    /// The command, with this much time added to one initializer. With `halt`, a server ends once it is ready.
    pub fn line(&self, added_ns: u64, halt: bool) -> String {
        format!("{} -Dadded.ns={added_ns} -Dhalt={halt} -cp {}", self.java.display(), self.words)
    }
}
