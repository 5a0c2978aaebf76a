//! Where a result goes: standard output, or a file that is written whole or not at all.

use std::{
    fs::{self, File},
    io::{self, BufWriter, ErrorKind, IsTerminal, Write},
    path::{Path, PathBuf},
};

use anstream::{AutoStream, ColorChoice, adapter::strip_bytes};
use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use clinit_runtime::Scenario;
use tempfile::NamedTempFile;

use crate::{input, interrupt::Delay};

const DESCRIPTORS: [&str; 3] = ["/dev", "/dev/fd", "/proc/self/fd"];

/// Where a report goes, and in which of a command's formats.
#[derive(clap::Args)]
pub struct OutputFlags<Format: ValueEnum + Send + Sync + 'static> {
    /// The kind of report [default: by the output file's extension, or table]
    #[arg(long, value_enum, help_heading = "Output")]
    format: Option<Format>,
    /// Write to this file in place of standard output
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
}

impl<Format: ValueEnum + Copy + Default + Send + Sync> OutputFlags<Format> {
    /// Checks the destination against the scenarios or folders that the command reads.
    pub fn open(&self, inputs: &[&Path]) -> Result<(Output, Format)> {
        let files = inputs.iter().map(|input| input::files(input)).collect::<Result<Vec<_>>>()?.concat();
        let (output, format) = self.open_beside(&files)?;
        if let Output::File(file) = &output
            && clinit_runtime::Format::of(file).is_ok()
            && inputs.iter().any(|input| input.canonicalize().ok().as_deref() == file.parent())
        {
            bail!("{}: it would be taken for one of that folder's runs", cannot_write(file));
        }
        Ok((output, format))
    }

    /// Checks the destination against the files that the command reads.
    pub fn open_beside(&self, files: &[PathBuf]) -> Result<(Output, Format)> {
        let output =
            Output::new(self.output.as_deref(), &files.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
        let extension =
            self.output.as_deref().and_then(Path::extension).unwrap_or_default().to_string_lossy();
        match self.format.or(Format::from_str(&extension, true).ok()) {
            None if REPORT_EXTENSIONS.contains(&&*extension) => {
                bail!("this command writes no .{extension} file; choose another name, or give --format")
            }
            format => Ok((output, format.unwrap_or_default())),
        }
    }
}

/// Those of formats that only some commands have.
const REPORT_EXTENSIONS: [&str; 6] = ["csv", "folded", "html", "md", "pftrace", "sarif"];

pub enum Output {
    Stdout,
    /// A device or a pipe, which cannot be replaced.
    Stream(PathBuf),
    File(PathBuf),
}

impl Output {
    /// Checks that `path` can be written and is none of the `inputs`, before any work is done. `-` is standard output.
    pub fn new(path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        let Some(path) = path.filter(|path| path.as_os_str() != "-") else { return Ok(Self::Stdout) };
        Self::check(path, inputs).with_context(|| cannot_write(path))
    }

    fn check(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let target = match fs::metadata(path) {
            Ok(found) if found.is_dir() => bail!("it is a folder"),
            // `/dev/stdout` may lead to a file that the shell is appending to.
            Ok(found)
                if !found.is_file()
                    || path.parent().is_some_and(|dir| DESCRIPTORS.iter().any(|d| dir == Path::new(d))) =>
            {
                return Ok(Self::Stream(path.into()));
            }
            Ok(_) => {
                File::options().append(true).open(path)?;
                // Through any link, so that the link stays one.
                path.canonicalize()?
            }
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
            Err(_) if path.to_string_lossy().ends_with(std::path::is_separator) => bail!("it names a folder"),
            Err(_) if path.is_symlink() => {
                return Self::check(&path.with_file_name("").join(path.read_link()?), inputs);
            }
            Err(_) => std::path::absolute(path)?,
        };
        if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
            bail!("it is also the input, which would be lost");
        }
        if !target.parent().is_some_and(Path::is_dir) {
            bail!("its folder does not exist");
        }
        let _delay = Delay::begin();
        draft_beside(&target)?;
        Ok(Self::File(target))
    }

    /// Checks the same for a scenario, which takes the place of nothing but another.
    pub fn for_scenario(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let output = Self::new(Some(path), inputs)?;
        if let Self::File(file) = &output
            && fs::metadata(file).is_ok_and(|found| found.len() > 0)
            && Scenario::load(path).is_err()
        {
            bail!(
                "{}: it is not a scenario, and would be lost\nchoose another name, or delete it first",
                cannot_write(path)
            );
        }
        Ok(output)
    }

    /// For a command that ends with no result, so that an earlier file is not taken for its own.
    pub fn note_unwritten(&self, result: &str) {
        if let Self::File(path) = self {
            let earlier = if path.exists() { "; it still holds an earlier one" } else { "" };
            crate::console::note(format_args!("no {result} was written to {}{earlier}", path.display()));
        }
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        matches!((self, other), (Self::File(one), Self::File(other)) if one == other)
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Stdout) && io::stdout().is_terminal()
    }

    /// Writes text that may carry styles. They are kept for a terminal only.
    pub fn write_styled(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut styled = Vec::new();
        content(&mut styled)?;
        let terminal =
            matches!(self, Self::Stdout) && AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        self.write(|out| match terminal {
            true => anstream::stdout().write_all(&styled),
            false => strip_bytes(&styled).try_for_each(|text| out.write_all(text)),
        })
    }

    /// Writes the content. A reader that has closed the pipe has all that it wanted, so that is no error.
    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |sink: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, sink);
            content(&mut out).and_then(|()| out.flush())
        };
        let (result, path) = match self {
            Self::Stdout => (fill(&mut io::stdout()), Path::new("standard output")),
            Self::Stream(path) => (
                File::options().append(true).open(path).and_then(|mut stream| fill(&mut stream)),
                path.as_path(),
            ),
            Self::File(path) => {
                let delay = Delay::begin();
                let replaced = draft_beside(path).and_then(|mut draft| {
                    fill(&mut delay.cut_short(draft.as_file_mut()))?;
                    draft.persist(path).map(drop).map_err(|failure| failure.error)
                });
                (replaced, path.as_path())
            }
        };
        match result {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            result => result.with_context(|| cannot_write(path)),
        }
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// A file that vanishes unless it is renamed to `target`, with the permissions that `target` has or would get.
fn draft_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    let draft = tempfile::Builder::new().prefix(".clinit-").make_in(folder, |path| File::create_new(path))?;
    if let Ok(existing) = fs::metadata(target) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    Ok(draft)
}
