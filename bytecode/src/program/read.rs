//! Puts the classes of a path in order, and keeps the first definition of each.

use std::sync::OnceLock;

use super::{Paths, Program, Role, Slot, Source, table::NameTable};
use crate::{
    Class, Error, Warning,
    input::{self, Contents, Loaded, LoadedDex, Part},
    limits::Budget,
};

impl Program {
    /// Reads a class path.
    ///
    /// # Errors
    /// If an input, the JDK or the mapping cannot be read or is in no known format, if the inputs have no sound
    /// class at all, or if a limit on the whole program is passed. All other faults are [`Program::warnings`].
    pub fn read(paths: &Paths) -> Result<Self, Error> {
        let budget = Budget::default();
        let [mut inputs, platform, libraries] = input::open(paths, &budget)?;
        let (main_class, input_damage) =
            (inputs.main_class.take(), inputs.warnings.iter().cloned().collect());
        let mut input_faults = [&inputs.warnings[..], &inputs.strays].concat();
        let (mut parts, mut rest) = (Vec::new(), Contents::default());
        for (role, mut contents) in
            [(Role::Input, inputs), (Role::Platform, platform), (Role::Library, libraries)]
        {
            parts.extend(contents.parts.drain(..).map(|part| (role, part)));
            rest.append(contents);
        }
        let loaded = input::load(&parts, &budget)?;
        let count = loaded.iter().map(|loaded| loaded.classes.len() + loaded.deferred.len()).sum();
        let mut program = Self {
            names: NameTable::with_capacity(count),
            slots: Vec::with_capacity(count),
            input_count: 0,
            sources: Vec::new(),
            archives: Vec::new(),
            dex_files: Vec::new(),
            attachments: rest.attachments,
            mapping: None,
            main_class,
            service_lists: rest.services,
            providers: OnceLock::new(),
            budget,
            warnings: parking_lot::Mutex::new(rest.warnings.into_iter().chain(rest.strays).collect()),
            input_damage: parking_lot::Mutex::new(input_damage),
        };
        for ((role, part), loaded) in parts.into_iter().zip(loaded) {
            if role == Role::Input {
                input_faults.extend(loaded.warnings.first().cloned());
                program.input_damage.get_mut().extend(loaded.warnings.iter().cloned());
            }
            program.add(role, part, loaded);
        }
        if program.input_count == 0 && !paths.inputs.is_empty() {
            let lack = || Warning::new(paths.inputs[0].display().to_string(), "it defines no classes");
            let Warning { place, problem } = input_faults.into_iter().next().unwrap_or_else(lack);
            return Err(Error::Unusable { place, problem });
        }
        program.mapping = program.read_mapping(paths)?;
        Ok(program)
    }

    fn add(&mut self, role: Role, part: Part, loaded: Loaded) {
        let bytes = part.bytes();
        let Part { place, name, archive, .. } = part;
        for (file, position) in loaded.dex_files.into_iter().zip(0..) {
            file.set_number(self.dex_files.len() as u32);
            let entry =
                place.strip_prefix(&archive.place).map(|rest| rest.trim_start_matches(['!', '/', '\\']));
            let entry = entry.filter(|entry| !entry.is_empty()).unwrap_or(&name).to_owned();
            self.dex_files.push(LoadedDex {
                file,
                entry,
                checksum: loaded.checksum.wrapping_add(position),
                source: self.sources.len(),
            });
        }
        let mut source = Source { place, name, role, classes: 0, duplicates: 0, bytes };
        for (entry, class) in loaded.classes {
            if self.claim(class.name().0, &mut source) {
                self.push(entry, OnceLock::from(Some(class)));
            }
        }
        for class in loaded.deferred {
            let name = simd_cesu8::mutf8::encode(class.expected_name(&archive).unwrap_or_default());
            if self.claim(&name, &mut source) {
                self.push(class.entry, OnceLock::new());
            }
        }
        if role == Role::Input {
            self.input_count = self.slots.len() as u32;
        }
        self.sources.push(source);
        self.archives.push(archive);
        self.warnings.get_mut().extend(loaded.warnings);
    }

    /// Whether this is the first class of its name.
    fn claim(&mut self, name: &[u8], source: &mut Source) -> bool {
        let is_first = self.names.add(name);
        *if is_first { &mut source.classes } else { &mut source.duplicates } += 1;
        is_first
    }

    fn push(&mut self, entry: u32, class: OnceLock<Option<Box<dyn Class>>>) {
        self.slots.push(Slot { source: self.sources.len() as u32, entry, class });
    }
}
