//! Writing a scenario file.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    num::NonZeroU32,
};

use serde::{Serialize, Serializer};

use super::{Format, VERSION, step_text::StepText};
use crate::{ClassId, Kind, Origin, Recording, Scenario, Step, observed::Observed};

#[derive(Serialize)]
struct Header<'a> {
    version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cores: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recording: Option<&'a Recording>,
}

/// An entry of any table. What is absent, empty or false is left out.
#[derive(Default, Serialize)]
struct Entry<'a> {
    name: &'a str,
    #[serde(rename = "extends", skip_serializing_if = "Option::is_none")]
    superclass: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    extends: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    implements: Vec<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    default_methods: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    generated: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    daemon: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    init: Option<Steps<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<Steps<'a>>,
}

struct Steps<'a>(&'a Scenario, &'a [Step]);

impl Serialize for Steps<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.iter().map(|step| StepText(self.0, step)))
    }
}

impl Serialize for StepText<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Scenario {
    /// Writes the scenario, so that [`Scenario::parse`] reads it back. JSON has one entry on each line.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, format: Format, mut out: impl Write) -> io::Result<()> {
        let (info, graph) = (self.info(), self.graph());
        let header = Header {
            version: VERSION,
            name: info.name.as_deref(),
            cores: info.cores,
            until: info.until.as_deref(),
            origin: (info.origin != Origin::Written).then(|| info.origin.as_str()),
            recording: info.recording.as_ref(),
        };
        let types = |interfaces| {
            graph
                .declared()
                .filter(move |&id| graph.kind(id).is_interface() == interfaces)
                .map(|id| self.entry(id))
        };
        let mut threads = self.threads().iter().map(|&thread| Entry {
            name: self.thread_name(thread),
            daemon: self.is_daemon(thread),
            run: Some(Steps(self, self.thread_steps(thread))),
            ..Entry::default()
        });
        let tables: [(_, &mut dyn Iterator<Item = Entry<'_>>); 3] =
            [("interface", &mut types(true)), ("class", &mut types(false)), ("thread", &mut threads)];

        let observed = Some(&*info.observed).filter(|&observed| *observed != Observed::default());

        if format == Format::Toml {
            out.write_all(toml::to_string(&header).map_err(io::Error::other)?.as_bytes())?;
            for (table, entries) in tables {
                for entry in entries {
                    write!(
                        out,
                        "\n[[{table}]]\n{}",
                        toml::to_string_pretty(&entry).map_err(io::Error::other)?
                    )?;
                }
            }
            let table = observed.map(|observed| toml::to_string(&BTreeMap::from([("observed", observed)])));
            return table
                .into_iter()
                .try_for_each(|table| write!(out, "\n{}", table.map_err(io::Error::other)?));
        }
        let header = serde_json::to_vec(&header)?;
        out.write_all(&header[..header.len() - "}".len()])?;
        for (table, entries) in tables {
            write!(out, ",\n\"{table}\":[")?;
            for (position, entry) in entries.enumerate() {
                out.write_all(if position == 0 { b"\n" } else { b",\n" })?;
                serde_json::to_writer(&mut out, &entry)?;
            }
            out.write_all(b"\n]")?;
        }
        if let Some(observed) = observed {
            out.write_all(b",\n\"observed\":")?;
            serde_json::to_writer(&mut out, observed)?;
        }
        out.write_all(b"}\n")
    }

    fn entry(&self, id: ClassId) -> Entry<'_> {
        let (graph, init) = (self.graph(), self.initializer(id));
        let interfaces = graph.interfaces(id).iter().map(|&interface| graph.name(interface)).collect();
        let common = Entry {
            name: graph.name(id),
            source: self.source(id),
            init: (!init.is_empty()).then_some(Steps(self, init)),
            ..Entry::default()
        };
        match graph.kind(id) {
            Kind::Class => Entry {
                superclass: graph
                    .superclass(id)
                    .map(|id| graph.name(id))
                    .filter(|&n| n != clinit_classlinker::OBJECT),
                implements: interfaces,
                generated: self.is_generated(id),
                ..common
            },
            kind => {
                Entry { extends: interfaces, default_methods: kind == Kind::InterfaceWithDefaults, ..common }
            }
        }
    }
}
