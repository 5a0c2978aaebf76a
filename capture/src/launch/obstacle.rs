//! Why a JVM would not start with the agent in it. It never gets as far as the agent, so only its output or its
//! options can tell.

use std::{
    env,
    ffi::OsString,
    fmt, fs,
    path::{Path, PathBuf},
};

/// With any of these HotSpot may write a class-data archive, which it refuses to do under an agent.
const ARCHIVE_OPTIONS: [&str; 4] = [
    "-XX:ArchiveClassesAtExit",
    "-XX:+AutoCreateSharedArchive",
    "-XX:+RecordDynamicDumpInfo",
    "-Xshare:dump",
];
/// A script or a file of options is smaller than this.
const LARGEST_SCRIPT: u64 = 256 << 10;

/// What kept a JVM from starting with the agent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obstacle {
    /// It was to write a class-data archive, by this option if that is known.
    Archive(Option<&'static str>),
    /// It ran as a user who cannot enter this temporary folder.
    OtherUser(PathBuf),
}

impl Obstacle {
    /// One that a run without the agent removes.
    pub const MISSING_ARCHIVE: Self = Self::Archive(Some("-XX:+AutoCreateSharedArchive"));

    /// The archive that a command asks for: in its words, in the small files that they name, or in the environment.
    pub fn archive_in(command: &[OsString]) -> Option<Self> {
        let texts = texts_of(command);
        let option =
            ARCHIVE_OPTIONS.into_iter().find(|option| texts.iter().any(|text| text.contains(option)));
        option.map(|option| Self::Archive(Some(option)))
    }
}

/// Whether a command names a program that changes the user.
#[cfg(has_agent)]
pub(super) fn changes_user(command: &[OsString]) -> bool {
    const PROGRAMS: [&str; 9] =
        ["chpst", "doas", "gosu", "runuser", "setpriv", "start-stop-daemon", "su", "su-exec", "sudo"];
    let is_one = |word: &str| PROGRAMS.contains(&word.rsplit('/').next().unwrap_or(word));
    texts_of(command).iter().any(|text| text.split_whitespace().any(is_one))
}

/// What a piece of a JVM's output says. Newer releases have the second wording.
#[cfg(has_agent)]
pub(super) fn in_output(bytes: &[u8], library: &Path) -> Option<Obstacle> {
    let text = String::from_utf8_lossy(bytes);
    let refusals =
        ["CDS dumping does not support native JVMTI agent", "JVMTI agents are not allowed when dumping CDS"];
    if refusals.iter().any(|refusal| text.contains(refusal)) {
        return Some(Obstacle::Archive(None));
    }
    let is_unreadable = text.contains("Could not find agent library") && text.contains("Permission denied");
    let temporary = library.ancestors().nth(2)?;
    (is_unreadable && text.contains(&*library.to_string_lossy()))
        .then(|| Obstacle::OtherUser(temporary.into()))
}

/// The lines that may hold a command's options.
fn texts_of(command: &[OsString]) -> Vec<String> {
    let variables = env::vars_os()
        .filter(|(name, _)| ["OPTS", "OPTIONS"].iter().any(|end| name.to_string_lossy().ends_with(end)));
    let mut texts: Vec<_> = (command.iter().cloned().chain(variables.map(|(_, value)| value)))
        .map(|text| text.to_string_lossy().into_owned())
        .collect();
    let path = env::var_os("PATH").unwrap_or_default();
    let launcher = command
        .first()
        .and_then(|name| env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file()));
    let parts =
        texts.iter().flat_map(|text| text.split([' ', '\n', ';', '\'', '"', '@', '=']).chain([&**text]));
    let scripts: Vec<_> = parts.map(Path::new).chain(launcher.as_deref()).filter_map(script).collect();
    let lines =
        scripts.iter().flat_map(|script| script.lines()).filter(|line| !line.trim_start().starts_with('#'));
    texts.extend(lines.map(String::from));
    texts
}

fn script(path: &Path) -> Option<String> {
    fs::metadata(path).ok().filter(|found| found.is_file() && found.len() < LARGEST_SCRIPT)?;
    fs::read_to_string(path).ok()
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            &Self::MISSING_ARCHIVE => out.write_str(
                "a JVM does not start under an agent while it has to write a class-data archive, and \
                 -XX:+AutoCreateSharedArchive found none\n\
                 run the command once without clinit to make the archive, or add --runs, whose warm-up does that",
            ),
            Self::Archive(option) => write!(
                out,
                "a JVM does not start under an agent when it is to write a class-data archive{}\n\
                 run the command once without clinit to make the archive, and record it with -XX:SharedArchiveFile=FILE in \
                 place of the option that writes it",
                option.map(|option| format!(", as {option} asks")).unwrap_or_default()
            ),
            Self::OtherUser(folder) => write!(
                out,
                "the command runs its JVM as another user, who has no permission to read the agent in {}\n\
                 set TMPDIR to a folder that every user can enter, such as /tmp, or run clinit as that user",
                folder.display()
            ),
        }
    }
}
