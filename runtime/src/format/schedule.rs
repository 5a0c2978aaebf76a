//! Schedule files.

use std::{
    fs::File,
    io::{self, Write},
    marker::PhantomData,
    num::NonZeroU32,
    path::Path,
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{Format, parse_file, unreadable};
use crate::{
    Mistake, Operation, Schedule, binary_name,
    mistake::quoted,
    schedule::{Stop, Turn},
};

/// The newest version of the format, and the one that is written.
const VERSION: u64 = 1;
const LARGEST_FILE_MIB: u64 = 256;
const HOW_TO_GET_ONE: &str = "`clinit check SCENARIO --write-schedule FILE` writes a schedule";

/// What is read first, since a newer file may have any other shape.
#[derive(Deserialize)]
#[serde(expecting = "a schedule")]
struct Head {
    version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ScheduleJson {
    version: u64,
    turns: Vec<TurnJson>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a turn")]
struct TurnJson {
    thread: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stops_before: Option<Words>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    occurrence: Option<NonZeroU32>,
}

/// An operation, such as `claim a.B`.
struct Words(Stop);

impl Serialize for Words {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.text())
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let (word, name) = text.split_once(' ').unwrap_or((&text, ""));
        let Some(verb) = Operation::VERBS.into_iter().find(|&verb| verb == word) else {
            let known = Operation::VERBS.join(", ");
            return Err(Error::custom(format!(
                "unknown operation {}, expected one of: {known}",
                quoted(word)
            )));
        };
        match (verb, name) {
            ("exit" | "end", "") => {}
            ("exit" | "end", _) => return Err(Error::custom(format!("`{verb}` takes no name"))),
            (_, "") => return Err(Error::custom(format!("`{verb}` needs a name after it"))),
            _ => {}
        }
        let name = if verb == "claim" { binary_name(name).into() } else { name.into() };
        Ok(Self(Stop { verb, name, occurrence: NonZeroU32::MIN }))
    }
}

impl Schedule {
    /// Reads a schedule file. It is UTF-8, or whatever its byte-order mark says.
    ///
    /// # Errors
    /// If the file cannot be read, is too large, or holds a mistake.
    pub fn load(path: &Path) -> Result<Self, Mistake> {
        let limit = format!("{LARGEST_FILE_MIB} MiB");
        (File::open(path).map_err(|error| unreadable(&error)))
            .and_then(|file| parse_file(file, LARGEST_FILE_MIB, &limit, Self::parse))
            .map_err(|mistake| mistake.in_file(path))
    }

    /// Reads a schedule from JSON.
    ///
    /// # Errors
    /// If it holds a mistake, or is of a newer version.
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        let with_help = |mistake: Mistake| mistake.with_help(HOW_TO_GET_ONE);
        let Head { version } = Format::Json.feed(text, PhantomData).map_err(with_help)?;
        if version != VERSION {
            return Err(Mistake::new(format!(
                "this release reads version {VERSION} of schedules, not {version}"
            ))
            .with_help("update clinit, or check the scenario again"));
        }
        let ScheduleJson { turns, .. } = Format::Json.feed(text, PhantomData).map_err(with_help)?;
        let turn = |(index, TurnJson { thread, stops_before, occurrence })| match (stops_before, occurrence) {
            (None, Some(_)) => {
                Err(Mistake::new(format!("turn {index} has `occurrence` without `stops_before`")))
            }
            (words, occurrence) => {
                let occurrence = occurrence.unwrap_or(NonZeroU32::MIN);
                Ok(Turn { thread, stop: words.map(|Words(stop)| Stop { occurrence, ..stop }) })
            }
        };
        Ok(Self { turns: (1usize..).zip(turns).map(turn).collect::<Result<_, _>>()? })
    }

    /// Writes it as a file's JSON.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut out, self)?;
        writeln!(out)
    }
}

/// In the shape of its file.
impl Serialize for Schedule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let turn = |Turn { thread, stop }: &Turn| TurnJson {
            thread: thread.clone(),
            stops_before: stop.clone().map(Words),
            occurrence: stop.as_ref().map(|stop| stop.occurrence).filter(|&number| number > NonZeroU32::MIN),
        };
        ScheduleJson { version: VERSION, turns: self.turns.iter().map(turn).collect() }.serialize(serializer)
    }
}
