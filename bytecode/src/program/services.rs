//! What `ServiceLoader` would find. Few programs are asked, so the lists are read on the first question.

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::{ClassIndex, Program};
use crate::{
    Warning,
    input::{self, Archive},
    limits,
};

/// The binary names of each service's providers.
pub(super) type Providers = HashMap<String, Vec<String>>;

#[doc(hidden)]
impl Program {
    /// The classes that `ServiceLoader` would make for a service, from `META-INF/services` and `module-info`.
    pub fn providers(&self, service: ClassIndex) -> Vec<ClassIndex> {
        let all = self.providers.get_or_init(|| {
            let mut providers = Providers::new();
            for (archive, entry) in &self.service_lists {
                self.read_providers(archive, *entry, &mut providers)
                    .unwrap_or_else(|warning| self.warn(warning));
            }
            providers
        });
        let names = all.get(&self.class(service).name().dotted()).into_iter().flatten();
        let mut seen = HashSet::new();
        names.filter_map(|name| self.find_as_compiled(name)).filter(|&class| seen.insert(class)).collect()
    }

    fn read_providers(
        &self,
        archive: &Archive,
        entry: usize,
        providers: &mut Providers,
    ) -> Result<(), Warning> {
        let name = archive.name(entry);
        let size = archive.size(entry).min(limits::CLASS_BYTES);
        self.budget.take_bytes(size, &archive.place_of(name))?;
        if let Some((_, service)) = name.rsplit_once("META-INF/services/") {
            let text = archive.read_text(entry)?;
            let lines = text.split(['\n', '\r']).filter_map(|line| line.split('#').next());
            let classes = lines.map(str::trim).filter(|class| !class.is_empty());
            providers.entry(service.to_owned()).or_default().extend(classes.map(str::to_owned));
        } else {
            let module = input::class_file(archive, entry)?;
            for (service, class) in
                module.provided_services().map_err(|damage| archive.warning(entry, damage))?
            {
                self.budget.take_bytes((service.0.len() + class.0.len()) as u64, &archive.place)?;
                providers.entry(service.dotted()).or_default().push(class.dotted());
            }
        }
        Ok(())
    }
}
