//! Asks a JVM for a thread dump as `jstack -l` does, through HotSpot's attach socket. A JRE has no `jstack`.

use std::{
    env,
    fs::{self, File},
    io::{self, ErrorKind, Read, Write},
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};

/// For the JVM to open its socket, and again for it to answer.
const PATIENCE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(10);
/// The protocol's version, the command, and its three arguments.
const REQUEST: &[u8] = b"1\0threaddump\0-l\0\0\0";
const SUCCESS: &[u8] = b"0\n";

pub fn thread_dump(jvm: Pid) -> io::Result<Vec<u8>> {
    // On Linux, HotSpot does not look at TMPDIR.
    let folder = if cfg!(target_os = "linux") { PathBuf::from("/tmp") } else { env::temp_dir() };
    let [socket, trigger] =
        [".java_pid", ".attach_pid"].map(|name| folder.join(format!("{name}{}", jvm.as_raw_pid())));
    let mut stream = UnixStream::connect(&socket).or_else(|_| start_listener(jvm, &socket, &trigger))?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(REQUEST)?;
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer)?;
    // A JVM that has to be killed would leave it behind.
    _ = fs::remove_file(socket);
    answer.strip_prefix(SUCCESS).map(Vec::from).ok_or_else(|| ErrorKind::InvalidData.into())
}

/// On SIGQUIT a JVM opens its socket if the trigger file exists. One that may not prints a dump itself.
fn start_listener(jvm: Pid, socket: &Path, trigger: &Path) -> io::Result<UnixStream> {
    if !super::system::catches(jvm, Signal::QUIT) {
        return Err(ErrorKind::Unsupported.into());
    }
    File::create_new(trigger)?;
    let deadline = Instant::now() + PATIENCE;
    let connected = kill_process(jvm, Signal::QUIT).map_err(io::Error::from).and_then(|()| {
        loop {
            match UnixStream::connect(socket) {
                Err(_) if Instant::now() < deadline => thread::sleep(POLL),
                result => break result,
            }
        }
    });
    _ = fs::remove_file(trigger);
    connected
}
