//! The private folder that holds the agent, and into which each JVM writes its events.

use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    io,
    os::unix::fs::PermissionsExt,
    path::{self, PathBuf},
};

use clinit_agent::{events::file::EXTENSION, option};
#[cfg(target_os = "linux")]
use rustix::fs::{StatVfsMountFlags, statvfs};
use tempfile::TempDir;

use crate::{Backend, Error, EventLog};

const LIBRARY: &[u8] = include_bytes!(env!("CLINIT_AGENT_LIBRARY"));

pub struct AgentFolder {
    folder: TempDir,
    library: PathBuf,
    /// A lock on the library, released after the folder is deleted. If it goes first, each JVM kills itself.
    tether: Option<File>,
}

impl AgentFolder {
    pub fn create() -> Result<Self, Error> {
        let parent = env::temp_dir();
        // A JVM that cannot load an agent refuses to start, so whatever could cause that is an error here.
        let create = || {
            let parent = path::absolute(&parent)?;
            if parent.to_string_lossy().contains(['=', '"']) {
                return Err(io::Error::other(
                    "a JVM cannot load an agent from a path with `=` or `\"` in it",
                ));
            }
            #[cfg(target_os = "linux")]
            if statvfs(&parent)?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
                return Err(io::Error::other("it is mounted noexec, so a JVM cannot load the agent from it"));
            }
            let private = fs::Permissions::from_mode(0o700);
            let folder =
                tempfile::Builder::new().prefix("clinit-").permissions(private).tempdir_in(parent)?;
            let library = folder.path().join("libclinit_agent").with_extension(env::consts::DLL_EXTENSION);
            fs::write(&library, LIBRARY)?;
            let tether = File::open(&library).ok().filter(|file| file.try_lock().is_ok());
            Ok(Self { folder, library, tether })
        };
        create().map_err(|error| Error::TemporaryFolder { folder: parent.clone(), reason: error.to_string() })
    }

    /// The agent comes first, so that it sees what other agents initialize.
    pub fn tool_options(&self, existing: Option<OsString>, backend: Backend, prints: bool) -> OsString {
        // Some scripts split the variable themselves, so quotes are used only where they must be.
        let plain = !self.library.to_string_lossy().contains(|c: char| c.is_whitespace() || c == '\'');
        let quote = if plain { "" } else { "\"" };
        let mut options = OsString::from(format!("-agentpath:{quote}"));
        options.push(&self.library);
        options.push(quote);
        let backend = match backend {
            Backend::Auto => None,
            Backend::Native => Some(option::NATIVE),
            Backend::Portable => Some(option::PORTABLE),
        };
        let flags = [backend, self.tether.as_ref().map(|_| option::TETHER), prints.then_some(option::PRINTS)];
        options.push(format!("={}", flags.into_iter().flatten().collect::<Vec<_>>().join(",")));
        if let Some(existing) = existing {
            options.push(" ");
            options.push(existing);
        }
        options
    }

    /// The event files, which are named after the time at which they were opened.
    pub fn logs(&self) -> io::Result<Vec<EventLog>> {
        let mut paths = fs::read_dir(self.folder.path())?
            .map(|entry| Ok(entry?.path()))
            .collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        paths.sort();
        paths.iter().map(|path| fs::read(path).map(EventLog::new)).collect()
    }
}
