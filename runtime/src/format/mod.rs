//! Scenario files, in TOML for people and JSON of the same shape for programs, and schedule files.

mod locate;
mod read;
mod schedule;
mod shapes;
mod step_text;
mod write;

use std::{fs::File, io::Read, marker::PhantomData, path::Path};

use serde::de::{DeserializeOwned, DeserializeSeed};

use crate::{Mistake, Scenario};

/// The newest version of the format, and the one that is written.
const VERSION: u64 = 1;

/// The syntax of a scenario file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A `.toml` file.
    Toml,
    /// A `.json` file.
    Json,
}

impl Format {
    /// The format that a file's extension stands for.
    ///
    /// # Errors
    /// If the extension is neither.
    pub fn of(path: &Path) -> Result<Self, Mistake> {
        match path.extension().unwrap_or_default() {
            extension if extension.eq_ignore_ascii_case("toml") => Ok(Self::Toml),
            extension if extension.eq_ignore_ascii_case("json") => Ok(Self::Json),
            _ => Err(Mistake::new("cannot tell the format from the file's name")
                .with_help("a scenario's name ends in .toml or .json")
                .in_file(path)),
        }
    }

    fn largest_file_mib(self) -> u64 {
        match self {
            Self::Toml => 256,
            Self::Json => 4096,
        }
    }

    fn limits() -> String {
        let [toml, json] = [Self::Toml, Self::Json].map(Self::largest_file_mib);
        format!("{toml} MiB for TOML and {json} MiB for JSON")
    }

    /// Feeds `text` to `seed`. An error comes back with the place at which the parser stood.
    fn feed<'a, S: DeserializeSeed<'a>>(self, text: &'a str, seed: S) -> Result<S::Value, Mistake> {
        match self {
            Self::Toml => {
                toml::Deserializer::parse(text).and_then(|parser| seed.deserialize(parser)).map_err(|error| {
                    let mistake = Mistake::new(error.message());
                    match error.span() {
                        Some(span) => mistake.at(text, span.start),
                        None => mistake,
                    }
                })
            }
            Self::Json => {
                let mut parser = serde_json::Deserializer::from_str(text);
                seed.deserialize(&mut parser).and_then(|value| parser.end().map(|()| value)).map_err(
                    |error| {
                        let (full, line, column) = (error.to_string(), error.line(), error.column());
                        let message =
                            full.strip_suffix(&format!(" at line {line} column {column}")).unwrap_or(&full);
                        let lines_before = text.split_inclusive('\n').take(line.saturating_sub(1));
                        Mistake::new(message)
                            .at(text, lines_before.map(str::len).sum::<usize>() + column.saturating_sub(1))
                    },
                )
            }
        }
    }
}

fn unreadable(error: &std::io::Error) -> Mistake {
    Mistake::new(format!("cannot read it: {error}"))
}

/// Passes a file's text to `parse`. It is UTF-8, or whatever its byte-order mark says.
fn parse_file<T>(
    file: File,
    largest_mib: u64,
    limits: &str,
    parse: impl FnOnce(&str) -> Result<T, Mistake>,
) -> Result<T, Mistake> {
    let size = file.metadata().map_err(|error| unreadable(&error))?.len();
    parse_stream(file, size, largest_mib, limits, parse)
}

/// The same, for a source of at least `size` bytes.
fn parse_stream<T>(
    source: impl Read,
    size: u64,
    largest_mib: u64,
    limits: &str,
    parse: impl FnOnce(&str) -> Result<T, Mistake>,
) -> Result<T, Mistake> {
    let limit = largest_mib << 20;
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve_exact(size as usize + 1);
        source.take(limit + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(Mistake::new("the file is too large").with_help(format!("the limit is {limits}")));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if let Some(offset) = malformed.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten() {
        let mistake = Mistake::new("the text is not valid UTF-8").with_help("save the file as UTF-8");
        return Err(mistake.at(&text, offset));
    }
    parse(&text)
}

/// Reads another of clinit's JSON files as a scenario's is read, with the place of a mistake.
pub fn load_json<T: DeserializeOwned>(path: &Path, largest_mib: u64) -> Result<T, Mistake> {
    let parse = |text: &str| Format::Json.feed(text, PhantomData);
    (File::open(path).map_err(|error| unreadable(&error)))
        .and_then(|file| parse_file(file, largest_mib, &format!("{largest_mib} MiB"), parse))
        .map_err(|mistake| mistake.in_file(path))
}

impl Scenario {
    /// Reads a scenario file. It is UTF-8, or whatever its byte-order mark says.
    ///
    /// # Errors
    /// If the file cannot be read, is too large, or holds a mistake.
    pub fn load(path: &Path) -> Result<Self, Mistake> {
        let file = File::open(path).map_err(|error| unreadable(&error).in_file(path))?;
        let format = Format::of(path)?;
        parse_file(file, format.largest_file_mib(), &Format::limits(), |text| Self::parse(text, format))
            .map_err(|mistake| mistake.in_file(path))
    }

    /// Reads a scenario that has no file name, such as one in a pipe. It is JSON if it starts with `{`, which no
    /// TOML does.
    ///
    /// # Errors
    /// As for [`Self::load`].
    pub fn read(mut source: impl Read) -> Result<Self, Mistake> {
        const HEAD_BYTES: u64 = 1 << 16;
        let mut head = Vec::new();
        source.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(|error| unreadable(&error))?;
        let is_json = encoding_rs::UTF_8.decode(&head).0.trim_start().starts_with('{');
        let format = if is_json { Format::Json } else { Format::Toml };
        let whole = head.as_slice().chain(source);
        parse_stream(whole, 0, format.largest_file_mib(), &Format::limits(), |text| Self::parse(text, format))
    }

    /// Reads a scenario from text.
    ///
    /// # Errors
    /// If it holds a mistake, or is of a newer version.
    pub fn parse(text: &str, format: Format) -> Result<Self, Mistake> {
        read::scenario(text, format)
    }
}
