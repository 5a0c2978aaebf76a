//! The folder that holds the agent, and the one inside it into which each JVM writes its events.
//!
//! It is private, unless the command may run its JVM as another user. Any user can then read the agent and write to
//! the inner folder, but can list neither, and only the command is told the inner one's random name.

use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    hash::{BuildHasher, RandomState},
    io,
    os::unix::{
        ffi::{OsStrExt, OsStringExt},
        fs::PermissionsExt,
    },
    path::{self, Path, PathBuf},
};

use clinit_agent::{
    events::{file::EXTENSION, parts},
    option,
};
use regex::bytes::Regex;
use rustix::fs::statvfs;
use tempfile::TempDir;

use crate::{Backend, Depth, Error, EventLog, Options, Substitute};

const LIBRARY: &[u8] = include_bytes!(env!("CLINIT_AGENT_LIBRARY"));
const LIBRARY_NAME: &str = "libclinit_agent";
/// Enough for the agent and the events of a usual startup.
const LEAST_ROOM_MIB: u64 = 4;

pub struct AgentFolder {
    folder: TempDir,
    events: PathBuf,
    library: PathBuf,
    /// A lock on the library, released after the folder is deleted. If it goes first, each JVM kills itself.
    tether: Option<File>,
}

impl AgentFolder {
    pub fn create() -> Result<Self, Error> {
        let own = ["XDG_RUNTIME_DIR", "HOME"].into_iter().filter_map(env::var_os).map(PathBuf::from);
        Self::create_in_first(env::temp_dir(), ["/tmp", "/var/tmp"].map(PathBuf::from).into_iter().chain(own))
    }

    fn create_in_first(usual: PathBuf, others: impl IntoIterator<Item = PathBuf>) -> Result<Self, Error> {
        Self::create_in(&usual).or_else(|error| {
            let other = others.into_iter().find_map(|parent| Self::create_in(&parent).ok());
            other.ok_or_else(|| Error::TemporaryFolder { folder: usual, reason: error.to_string() })
        })
    }

    /// A JVM that cannot load an agent refuses to start, so whatever could cause that is an error here.
    fn create_in(parent: &Path) -> io::Result<Self> {
        let parent = path::absolute(parent)?;
        if parent.to_string_lossy().contains(['=', '"']) {
            return Err(io::Error::other("a JVM cannot load an agent from a path with `=` or `\"` in it"));
        }
        let disk = statvfs(&parent)?;
        #[cfg(target_os = "linux")]
        if disk.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC) {
            return Err(io::Error::other("it is mounted noexec, so a JVM cannot load the agent from it"));
        }
        // A file system in memory may have no size.
        if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_ROOM_MIB << 20 {
            return Err(io::Error::other(format!("it has less than {LEAST_ROOM_MIB} MiB free")));
        }
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("clinit-").permissions(private).tempdir_in(parent)?;
        let events = folder.path().join(secret_name());
        fs::create_dir(&events)?;
        let library = folder.path().join(LIBRARY_NAME).with_extension(env::consts::DLL_EXTENSION);
        fs::write(&library, LIBRARY)?;
        let tether = File::open(&library).ok().filter(|file| file.try_lock().is_ok());
        Ok(Self { folder, events, library, tether })
    }

    pub fn open_to_others(&self) -> io::Result<()> {
        let modes = [(&*self.library, 0o644), (&*self.events, 0o1733), (self.folder.path(), 0o711)];
        modes
            .into_iter()
            .try_for_each(|(path, mode)| fs::set_permissions(path, fs::Permissions::from_mode(mode)))
    }

    pub fn write_substitutes(&self, substitutes: &[Substitute]) -> io::Result<()> {
        if substitutes.is_empty() {
            return Ok(());
        }
        let all = substitutes.iter().flat_map(|one| [&*one.original, &one.replacement, &one.companion]);
        fs::write(self.library.with_file_name(parts::SUBSTITUTES), parts::join(&all.collect::<Vec<_>>()))
    }

    pub fn library(&self) -> &Path {
        &self.library
    }

    /// The temporary folder, if other users cannot get into it.
    pub fn closed_to_others(&self) -> Option<&Path> {
        let is_closed =
            |folder: &Path| fs::metadata(folder).is_ok_and(|found| found.permissions().mode() & 0o001 == 0);
        self.folder.path().parent().filter(|temporary| temporary.ancestors().any(is_closed))
    }

    /// The agent comes first, so that it sees what other agents initialize.
    pub fn tool_options(&self, existing: Option<OsString>, wanted: &Options<'_>) -> OsString {
        // Some scripts split the variable themselves, so quotes are used only where they must be.
        let plain = !self.library.to_string_lossy().contains(|c: char| c.is_whitespace() || c == '\'');
        let quote = if plain { "" } else { "\"" };
        let mut options = OsString::from(format!("-agentpath:{quote}"));
        options.push(&self.library);
        options.push(quote);
        let backend = match wanted.backend {
            Backend::Auto => None,
            Backend::Native => Some(option::NATIVE),
            Backend::Portable => Some(option::PORTABLE),
        };
        let folder = format!("{}{}", option::FOLDER, self.events.file_name().unwrap_or_default().display());
        let flags = [
            backend,
            self.tether.as_ref().map(|_| option::TETHER),
            wanted.until_output.is_some().then_some(option::PRINTS),
            wanted.keep_values.then_some(option::VALUES),
            wanted.copies_classes.then_some(option::COPIES),
            (!wanted.substitutes.is_empty()).then_some(option::SUBSTITUTES),
            match wanted.depth {
                Depth::Ordinary => None,
                Depth::Samples => Some(option::SAMPLES),
                Depth::Reads => Some(option::READS),
            },
            Some(&folder),
        ];
        options.push(format!("={}", flags.into_iter().flatten().collect::<Vec<_>>().join(",")));
        if let Some(existing) = existing {
            options.push(" ");
            options.push(without_outer_agent(existing));
        }
        options
    }

    /// The event files, which are named after the time at which they were opened.
    pub fn logs(&self) -> io::Result<Vec<EventLog>> {
        let mut paths =
            fs::read_dir(&self.events)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        // Another user may have put it there.
        let is_plain = |path: &PathBuf| fs::symlink_metadata(path).is_ok_and(|found| found.is_file());
        paths.retain(is_plain);
        paths.sort();
        let read = |path: &PathBuf| {
            let mut log = EventLog::new(fs::read(path)?);
            let copies = Some(path.with_extension(parts::CLASSES_EXTENSION)).filter(is_plain);
            log.classes = copies.map(fs::read).transpose()?.unwrap_or_default();
            Ok(log)
        };
        paths.iter().map(read).collect()
    }
}

/// The keys of `RandomState` come from the system's secure source.
fn secret_name() -> String {
    let keys = RandomState::new();
    format!("{:016x}{:016x}", keys.hash_one(0), keys.hash_one(1))
}

/// A JVM has room for one of our agents: two would define the same hook, and each would time the other.
fn without_outer_agent(options: OsString) -> OsString {
    if !options.to_string_lossy().contains(LIBRARY_NAME) {
        return options;
    }
    let agent = format!(r#"(?-u)-agentpath:("[^"]*/{LIBRARY_NAME}\.\w+"|\S*/{LIBRARY_NAME}\.\w+)=\S*\s*"#);
    let agent = Regex::new(&agent).expect("the pattern is valid");
    OsString::from_vec(agent.replace_all(options.as_bytes(), b"").into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_usable_place_is_taken_or_the_usual_one_is_blamed() {
        let root = TempDir::new().unwrap();
        let [odd, missing, good] = ["a=b", "missing", "good"].map(|name| root.path().join(name));
        [&odd, &good].into_iter().try_for_each(fs::create_dir).unwrap();
        let agent = AgentFolder::create_in_first(odd.clone(), [missing.clone(), good.clone()]).unwrap();
        assert!(agent.library.starts_with(good));
        let message = AgentFolder::create_in_first(odd, [missing]).err().unwrap().to_string();
        assert!(message.contains("a=b: a JVM cannot load") && message.contains("set TMPDIR"), "{message}");
    }

    #[test]
    fn only_our_own_agent_is_taken_out() {
        for ours in ["/t/clinit-1/libclinit_agent.so=tether", "\"/t é/c/libclinit_agent.so\"=portable,prints"]
        {
            let options = format!("-agentpath:/other.so=x -agentpath:{ours} -Da='b c'");
            assert_eq!(without_outer_agent(options.into()), "-agentpath:/other.so=x -Da='b c'");
        }
    }
}
