//! The tables and keys of a scenario file.

use std::{borrow::Cow, fmt, marker::PhantomData, num::NonZeroU32};

use clinit_classlinker::{ClassId, Relation, binary_name};
use serde::de::{MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer};

use super::{
    Format, VERSION,
    locate::{Segment, locate},
    shapes::{Keys, Nullable, Number, Raised, Seed, Text, Texts},
    step_text::parse_step,
};
use crate::{
    Declaration, Info, Mistake, Origin, Recording, Scenario, ScenarioBuilder, Step, ThreadId,
    mistake::quoted,
    observed::Observed,
    scenario::{Owner, Part},
};

pub(super) fn scenario(text: &str, format: Format) -> Result<Scenario, Mistake> {
    if text.trim_start().is_empty() {
        return Err(Mistake::new("the file is empty"));
    }
    let raised = Raised::default();
    let mut reader = Reader::default();
    let (version, info) =
        format.feed(text, Seed(Document { reader: &mut reader, raised: &raised })).map_err(|error| {
            // A newer file may fail on a new key before its version is read.
            #[derive(serde::Deserialize)]
            struct Versioned {
                version: u64,
            }
            match format.feed(text, PhantomData::<Versioned>) {
                Ok(Versioned { version }) if version > VERSION => newer(version, text, format),
                _ => match reader.refused {
                    Some((table, position)) => {
                        let name = [Segment::Key(table), Segment::Index(position), Segment::Key("name")];
                        locate(raised.explain(error), text, format, &name)
                    }
                    None => raised.explain(error),
                },
            }
        })?;
    match version {
        Some(VERSION) => {}
        Some(version) => return Err(newer(version, text, format)),
        None => {
            return Err(Mistake::new("the key `version` is missing")
                .with_help(format!("put `version` at the top level, with the value {VERSION}")));
        }
    }
    let Reader { builder, order, .. } = reader;
    builder.validate(info).map_err(|fault| match order.path_to(fault.part) {
        Some(path) => locate(fault.mistake, text, format, &path),
        None => fault.mistake,
    })
}

fn newer(version: u64, text: &str, format: Format) -> Mistake {
    let mistake =
        Mistake::new(format!("the scenario is of version {version}, which is newer than this clinit"))
            .with_help(format!("upgrade clinit: this one reads version {VERSION}"));
    locate(mistake, text, format, &[Segment::Key("version")])
}

#[derive(Default)]
struct Reader {
    builder: ScenarioBuilder,
    order: FileOrder,
    /// The lists of the entry being read.
    steps: Vec<Step>,
    interfaces: Vec<ClassId>,
    /// The table and position of the entry whose name was refused.
    refused: Option<(&'static str, usize)>,
}

/// Which entry declared what, to find the line of a mistake that only shows once all is read.
#[derive(Default)]
struct FileOrder {
    classes: Vec<ClassId>,
    interfaces: Vec<ClassId>,
    threads: Vec<ThreadId>,
}

impl FileOrder {
    fn path_to(&self, part: Part) -> Option<Vec<Segment>> {
        use Segment::{Index, Key};
        let entry = |id| {
            let within = |table, ids: &[ClassId]| Some((table, ids.iter().position(|&other| other == id)?));
            within("class", &self.classes).or_else(|| within("interface", &self.interfaces))
        };
        let ((table, position), key, element) = match part {
            Part::Whole => return None,
            Part::Until => return Some(vec![Key("until")]),
            Part::Supertype(class, Relation::Superclass) => (entry(class)?, "extends", None),
            Part::Supertype(class, Relation::Interface(element)) => {
                let entry = entry(class)?;
                (entry, if entry.0 == "class" { "implements" } else { "extends" }, Some(element))
            }
            Part::Step(Owner::Class(class), element) => (entry(class)?, "init", Some(element)),
            Part::Step(Owner::Thread(thread), element) => {
                (("thread", self.threads.iter().position(|&other| other == thread)?), "run", Some(element))
            }
        };
        Some([Key(table), Index(position), Key(key)].into_iter().chain(element.map(Index)).collect())
    }
}

fn text<'de>(raised: &Raised) -> Nullable<impl Visitor<'de, Value = Cow<'de, str>>> {
    Nullable(Text { expected: "text in quotes", raised, read: Ok })
}

fn cores<'de, A: MapAccess<'de>>(table: &mut A) -> Result<Option<NonZeroU32>, A::Error> {
    let number = Number { expected: "a number of cores, 1 or more", least: 1, most: u32::MAX.into() };
    Ok(table.next_value_seed(Nullable(number))?.and_then(|cores| NonZeroU32::new(cores as u32)))
}

fn not_empty(name: &str) -> Result<&str, Mistake> {
    if binary_name(name).is_empty() { Err(Mistake::new("the name is empty")) } else { Ok(name) }
}

struct Document<'r> {
    reader: &'r mut Reader,
    raised: &'r Raised,
}

impl<'de> Visitor<'de> for Document<'_> {
    type Value = (Option<u64>, Info);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a scenario, with the keys `version`, `class` and `thread`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Self::Value, A::Error> {
        const KEYS: &[&str] = &[
            "version",
            "name",
            "cores",
            "until",
            "origin",
            "recording",
            "observed",
            "class",
            "interface",
            "thread",
            "$schema",
        ];
        let Self { reader, raised } = self;
        let (mut version, mut info) = (None, Info::default());
        let mut keys = Keys::new("top-level key", KEYS, raised);
        while let Some(key) = keys.next(&mut table)? {
            let mut entries = |kind| table.next_value_seed(Nullable(Entries(Entry { kind, reader, raised })));
            match key {
                "class" => _ = entries(Table::Class)?,
                "interface" => _ = entries(Table::Interface)?,
                "thread" => _ = entries(Table::Thread)?,
                "version" => {
                    let number = Number { expected: "a version such as 1", least: 1, most: u64::MAX };
                    version = table.next_value_seed(Nullable(number))?;
                }
                "name" => info.name = table.next_value_seed(text(raised))?.map(Cow::into_owned),
                "until" => info.until = table.next_value_seed(text(raised))?.map(Cow::into_owned),
                // It is for editors.
                "$schema" => _ = table.next_value_seed(text(raised))?,
                "cores" => info.cores = cores(&mut table)?,
                "origin" => {
                    let read = |word: Cow<'_, str>| {
                        (Origin::ALL.into_iter().find(|origin| origin.as_str() == word)).ok_or_else(|| {
                            Mistake::not_one_of("origin", &word, &Origin::ALL.map(Origin::as_str))
                        })
                    };
                    let origin = Text { expected: "text in quotes", raised, read };
                    info.origin = table.next_value_seed(Nullable(origin))?.unwrap_or_default();
                }
                "observed" => {
                    info.observed = table.next_value_seed(Nullable(ObservedTable))?.unwrap_or_default().into()
                }
                _ => info.recording = table.next_value_seed(Nullable(RecordingTable(raised)))?,
            }
        }
        Ok((version, info))
    }
}

/// Derived code alone would take a list for it too.
struct ObservedTable;

impl<'de> Visitor<'de> for ObservedTable {
    type Value = Observed;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table of what the recorder observed")
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Observed, A::Error> {
        serde::Deserialize::deserialize(MapAccessDeserializer::new(table))
    }
}

struct RecordingTable<'r>(&'r Raised);

impl<'de> Visitor<'de> for RecordingTable<'_> {
    type Value = Recording;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table about the recording")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Recording, A::Error> {
        let (raised, mut recording) = (self.0, Recording::default());
        let whole = |expected, most| Nullable(Number { expected, least: 0, most });
        let mut keys = Keys::new(
            "recording key",
            &[
                "command",
                "jvm",
                "jvm_number",
                "jvm_count",
                "backend",
                "fallback_reason",
                "unseen",
                "host_cores",
                "launch_ns",
                "boot_ns",
                "compilers_ns",
                "collector_ns",
                "uses_cache",
                "started_ms",
                "other_load_percent",
                "core_waits",
            ],
            raised,
        );
        while let Some(key) = keys.next(&mut table)? {
            match key {
                "command" => {
                    let read = |word: Cow<'_, str>| {
                        recording.command.push(word.into());
                        Ok(())
                    };
                    table.next_value_seed(Nullable(Texts { expected: "a list of words", raised, read }))?;
                }
                "jvm" => recording.jvm = table.next_value_seed(text(raised))?.map(Cow::into_owned),
                "backend" => recording.backend = table.next_value_seed(text(raised))?.map(Cow::into_owned),
                "unseen" => {
                    let read = |phrase: Cow<'_, str>| {
                        recording.unseen.push(phrase.into());
                        Ok(())
                    };
                    table.next_value_seed(Nullable(Texts { expected: "a list of phrases", raised, read }))?;
                }
                "host_cores" => recording.host_cores = cores(&mut table)?,
                "jvm_number" => recording.jvm_number = table.next_value()?,
                "jvm_count" => recording.jvm_count = table.next_value()?,
                "fallback_reason" => {
                    recording.fallback_reason = table.next_value_seed(text(raised))?.map(Cow::into_owned)
                }
                "started_ms" => {
                    recording.started_ms =
                        table.next_value_seed(whole("a whole number of milliseconds", u64::MAX))?
                }
                "other_load_percent" => {
                    recording.other_load_percent =
                        table.next_value_seed(whole("a whole number from 0 to 100", 100))?
                }
                "uses_cache" => recording.uses_cache = table.next_value::<Option<_>>()?.unwrap_or_default(),
                "core_waits" => recording.core_waits = table.next_value::<Option<_>>()?.unwrap_or_default(),
                time => {
                    *match time {
                        "boot_ns" => &mut recording.boot_ns,
                        "compilers_ns" => &mut recording.compilers_ns,
                        "collector_ns" => &mut recording.collector_ns,
                        _ => &mut recording.launch_ns,
                    } = table.next_value_seed(whole("a whole number of nanoseconds", u64::MAX))?
                }
            }
        }
        Ok(recording)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Class,
    Interface,
    Thread,
}

impl Table {
    fn name(self) -> &'static str {
        match self {
            Self::Class => "class",
            Self::Interface => "interface",
            Self::Thread => "thread",
        }
    }

    fn keys(self, raised: &Raised) -> Keys<'_> {
        match self {
            Self::Class => Keys::new(
                "class key",
                &["name", "init", "extends", "implements", "source", "generated"],
                raised,
            ),
            Self::Interface => {
                Keys::new("interface key", &["name", "init", "extends", "default_methods", "source"], raised)
            }
            Self::Thread => Keys::new("thread key", &["name", "run", "daemon"], raised),
        }
    }
}

struct Entries<'r>(Entry<'r>);

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a list of tables, which TOML heads with [[{}]] in double brackets", self.0.kind.name())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Entry { kind, reader, raised } = self.0;
        while list.next_element_seed(Seed(Entry { kind, reader, raised }))?.is_some() {}
        Ok(())
    }
}

struct Entry<'r> {
    kind: Table,
    reader: &'r mut Reader,
    raised: &'r Raised,
}

/// The keys of an entry that are not lists.
#[derive(Default)]
struct Fields<'de> {
    name: Option<Cow<'de, str>>,
    superclass: Option<ClassId>,
    source: Option<Cow<'de, str>>,
    /// `generated`, `default_methods` or `daemon`: each table has one.
    flag: bool,
    has_steps: bool,
}

impl<'de> Visitor<'de> for Entry<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a table with the {}'s `name`", self.kind.name())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<(), A::Error> {
        let Self { kind, reader, raised } = self;
        let Reader { builder, steps, interfaces, .. } = reader;
        steps.clear();
        interfaces.clear();
        let (mut fields, mut keys) = (Fields::default(), kind.keys(raised));
        while let Some(key) = keys.next(&mut table)? {
            match key {
                "name" => fields.name = table.next_value_seed(text(raised))?,
                "source" => fields.source = table.next_value_seed(text(raised))?,
                "init" | "run" => {
                    let read = |step: Cow<'_, str>| {
                        parse_step(&step, steps.len(), builder).map(|step| steps.push(step))
                    };
                    let list = Texts { expected: r#"a list of steps, such as ["work 2ms"]"#, raised, read };
                    fields.has_steps = table.next_value_seed(Nullable(list))?.is_some();
                }
                "extends" if kind == Table::Class => {
                    let read = |name: Cow<'_, str>| Ok(builder.class(not_empty(&name)?));
                    let name = Text { expected: "the name of one class, in quotes", raised, read };
                    fields.superclass = table.next_value_seed(Nullable(name))?;
                }
                "extends" | "implements" => {
                    let read = |name: Cow<'_, str>| {
                        not_empty(&name).map(|name| interfaces.push(builder.class(name)))
                    };
                    let list = Texts { expected: r#"a list of interfaces, such as ["a.I"]"#, raised, read };
                    table.next_value_seed(Nullable(list))?;
                }
                _ => fields.flag = table.next_value::<Option<bool>>()?.unwrap_or_default(),
            }
        }
        let FileOrder { classes, interfaces, threads } = &reader.order;
        let position = match kind {
            Table::Class => classes.len(),
            Table::Interface => interfaces.len(),
            Table::Thread => threads.len(),
        };
        reader.declare(kind, &fields).map_err(|mistake| {
            reader.refused = fields.name.is_some().then_some((kind.name(), position));
            raised.raise(mistake)
        })
    }
}

impl Reader {
    fn declare(&mut self, kind: Table, fields: &Fields<'_>) -> Result<(), Mistake> {
        let name =
            fields.name.as_deref().ok_or_else(|| Mistake::new(format!("this {} has no `name`", kind.name())));
        let name = not_empty(name?)?;
        let declaration = Declaration::default()
            .interfaces(&self.interfaces)
            .init(&self.steps)
            .source(fields.source.as_deref());
        match kind {
            Table::Class => {
                let class = self.builder.class(name);
                self.order.classes.push(class);
                self.builder.declare_class(class, fields.superclass, declaration.generated(fields.flag))
            }
            Table::Interface => {
                let interface = self.builder.class(name);
                self.order.interfaces.push(interface);
                self.builder.declare_interface(interface, fields.flag, declaration)
            }
            Table::Thread if !fields.has_steps => {
                Err(Mistake::new(format!("the thread {} has no `run`", quoted(name)))
                    .with_help("give `run` its list of steps, which may be empty"))
            }
            Table::Thread => {
                let thread = self.builder.thread(name);
                self.order.threads.push(thread);
                self.builder.declare_thread(thread, fields.flag, &self.steps)
            }
        }
    }
}
