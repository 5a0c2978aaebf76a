//! Inflates and parses code, in parallel.

use std::{cmp::Reverse, sync::Arc};

use rayon::prelude::*;

use super::{Archive, ClassEntry, Code, Part};
use crate::{
    Class, Error, Role, Warning,
    classfile::ClassFile,
    dex::DexFile,
    limits::{self, Budget},
};

/// One dex file of a program.
pub(crate) struct LoadedDex {
    pub file: Arc<DexFile>,
    /// Its entry within its archive, such as `classes2.dex` or `base/dex/classes.dex`; else the name of its file.
    pub entry: String,
    /// What profiles store: the CRC-32 of that entry, plus its position in a container.
    pub checksum: u32,
    /// Its index among the program's sources.
    pub source: usize,
}

/// What was read of one part.
#[derive(Default)]
pub(crate) struct Loaded {
    /// Each class with the number of its entry.
    pub classes: Vec<(u32, Box<dyn Class>)>,
    /// The classes that wait until they are asked for.
    pub deferred: Vec<ClassEntry>,
    /// Several for a container of version 041.
    pub dex_files: Vec<Arc<DexFile>>,
    pub checksum: u32,
    pub warnings: Vec<Warning>,
}

/// Reads the inputs, and of the rest what cannot be found by its entry's name.
pub(crate) fn load(parts: &[(Role, Part)], budget: &Budget) -> Result<Vec<Loaded>, Error> {
    let mut results: Vec<_> = parts.iter().map(|_| Loaded::default()).collect();
    let mut jobs = Vec::new();
    for ((role, part), result) in parts.iter().zip(&mut results) {
        match &part.code {
            Code::Classes(classes)
                if *role != Role::Input && classes[0].expected_name(&part.archive).is_some() =>
            {
                result.deferred = classes.clone();
            }
            _ => {
                budget.take_bytes(part.bytes(), &part.place)?;
                jobs.push((part, result));
            }
        }
    }
    // One dex file cannot be inflated on two cores, so the largest must not come last.
    jobs.sort_by_cached_key(|(part, _)| Reverse((matches!(part.code, Code::Dex(_)), part.bytes())));
    rayon::in_place_scope_fifo(|scope| {
        for (part, result) in jobs {
            scope.spawn_fifo(move |_| match &part.code {
                Code::Classes(classes) => result.class_files(&part.archive, classes),
                Code::Dex(entry) => {
                    if let Err(warning) = result.dex(part, *entry, budget) {
                        result.warnings.push(warning);
                    }
                }
            });
        }
    });
    budget.check().map(|()| results)
}

pub(crate) fn class_file(archive: &Archive, entry: usize) -> Result<ClassFile, Warning> {
    ClassFile::parse(archive.read(entry, limits::CLASS_BYTES)?)
        .map_err(|damage| archive.warning(entry, damage))
}

impl Loaded {
    fn class_files(&mut self, archive: &Archive, entries: &[ClassEntry]) {
        let read = |entry: &ClassEntry| {
            let class = class_file(archive, entry.entry as usize)?;
            let is_misplaced = entry.expected_name(archive).is_some_and(|name| class.name() != name);
            Ok((is_misplaced, entry.entry, Box::new(class) as Box<dyn Class>))
        };
        let mut misplaced = Vec::new();
        for result in entries.par_iter().map(read).collect::<Vec<_>>() {
            match result {
                Ok((false, entry, class)) => self.classes.push((entry, class)),
                Ok((true, entry, class)) => misplaced.push((entry, class)),
                Err(warning) => self.warnings.push(warning),
            }
        }
        // A stray copy must not hide the class that a JVM would load.
        self.classes.extend(misplaced);
    }

    fn dex(&mut self, part: &Part, entry: usize, budget: &Budget) -> Result<(), Warning> {
        let data = part.archive.read(entry, limits::ENTRY_BYTES)?;
        self.checksum = part.archive.checksum(entry, &data);
        let damaged = |damage| Warning::new(&part.place, damage);
        for file in DexFile::parse(data).map_err(damaged)? {
            budget.take_entries(file.class_count() as u64, &part.place)?;
            let classes = file.classes().map_err(damaged)?;
            self.dex_files.push(file);
            // Names may overlap in the file, and each is copied for the index.
            let names = classes.iter().flatten().map(|class| class.name().0.len() as u64);
            budget.take_bytes(names.sum(), &part.place)?;
            for (number, class) in classes.into_iter().enumerate() {
                match class {
                    Ok(class) => self.classes.push((entry as u32, Box::new(class))),
                    Err(damage) => {
                        self.warnings
                            .push(Warning::new(&part.place, format!("class definition {number} {damage}")));
                    }
                }
            }
        }
        Ok(())
    }
}
