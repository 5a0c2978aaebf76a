//! Gives each `InstanceKlass` a key, and describes it in the journal the first time it is seen.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::fast::FixedState;

use super::{Vm, field};
use crate::events::{Class, ClassKey, Kind};
use crate::journal;

const ACC_STATIC: u16 = 0x0008;
const ACC_INTERFACE: u16 = 0x0200;
const ACC_ABSTRACT: u16 = 0x0400;
/// A `ModuleEntry` is longer than this in every release, and has its name within it.
const MODULE_WORDS: usize = 6;

static CLASSES: Mutex<Classes> = Mutex::new(Classes {
    keys: HashMap::with_hasher(FixedState::with_seed(0)),
    count: 0,
    modules: Modules::Booting,
});

struct Classes {
    keys: HashMap<usize, ClassKey, FixedState>,
    count: ClassKey,
    modules: Modules,
}

#[derive(Clone, Copy)]
enum Modules {
    /// No class has been requested yet, and the JVM may not have set up `java.base`.
    Booting,
    /// The offset of a `ModuleEntry`'s name.
    NameAt(usize),
    Unreadable,
}

fn classes() -> MutexGuard<'static, Classes> {
    CLASSES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// # Safety
/// `klass` is a live, fully parsed `InstanceKlass*`, here and in the rest of this file.
pub unsafe fn key(vm: &Vm, klass: usize) -> ClassKey {
    // SAFETY: by the caller's promise.
    unsafe { classes().key(vm, klass) }
}

/// The key of a class that is about to be initialized, by which time modules can be read.
pub unsafe fn key_of_requested(vm: &Vm, klass: usize) -> ClassKey {
    let mut classes = classes();
    // SAFETY: by the caller's promise. The classes seen this early are the boot loader's, and stay.
    unsafe {
        if let Modules::Booting = classes.modules {
            classes.modules = find_module_name(vm, klass).map_or(Modules::Unreadable, Modules::NameAt);
            classes.keys.iter().for_each(|(&klass, &key)| classes.record_module(vm, klass, key));
        }
        classes.key(vm, klass)
    }
}

/// The key of a class that has just been parsed. An unloaded class may have had its address.
pub unsafe fn key_of_new(vm: &Vm, klass: usize) -> ClassKey {
    // SAFETY: by the caller's promise.
    unsafe { classes().introduce(vm, klass) }
}

impl Classes {
    unsafe fn key(&mut self, vm: &Vm, klass: usize) -> ClassKey {
        // SAFETY: by the caller's promise.
        self.keys.get(&klass).copied().unwrap_or_else(|| unsafe { self.introduce(vm, klass) })
    }

    unsafe fn introduce(&mut self, vm: &Vm, klass: usize) -> ClassKey {
        let layout = &vm.layout;
        // SAFETY: a class keeps its name, supers and methods alive. Access flags are 16 or 32 bits
        // wide by release, with those of the class file in the low half.
        unsafe {
            let interface = field::<u16>(klass, layout.klass_access_flags) & ACC_INTERFACE != 0;
            let is_default =
                |&method| field::<u16>(method, layout.method_access_flags) & (ACC_STATIC | ACC_ABSTRACT) == 0;
            let superclass: usize = field(klass, layout.klass_super);
            let interfaces = layout.pointers(field(klass, layout.klass_interfaces));
            let full_name = layout.symbol(field(klass, layout.klass_name));
            let name = without_address(&full_name);
            journal::record(Kind::Class(Class {
                name,
                hidden: name.len() < full_name.len(),
                interface,
                default_methods: interface
                    && layout.pointers(field(klass, layout.klass_methods)).iter().any(is_default),
                superclass: (superclass != 0 && !interface).then(|| self.key(vm, superclass)),
                interfaces: interfaces.iter().map(|&interface| self.key(vm, interface)).collect(),
            }));
            let key = self.count;
            self.count += 1;
            self.keys.insert(klass, key);
            self.record_module(vm, klass, key);
            key
        }
    }

    unsafe fn record_module(&self, vm: &Vm, klass: usize, class: ClassKey) {
        let Modules::NameAt(offset) = self.modules else { return };
        // SAFETY: for a class in a package, `module` follows two pointers and takes no lock. A class
        // in none is in no named module.
        unsafe {
            if vm.layout.symbol(field(klass, vm.layout.klass_name)).contains('/') {
                let module = (vm.module_of)(klass);
                let name = if module == 0 { 0 } else { field(module, offset) };
                if name != 0 {
                    journal::record(Kind::Source { class, location: &vm.layout.symbol(name) });
                }
            }
        }
    }
}

/// HotSpot does not export `ModuleEntry`. The first class to be initialized is in `java.base`, so the
/// word of its module that equals the well-known symbol `java.base` is the name.
unsafe fn find_module_name(vm: &Vm, first_klass: usize) -> Option<usize> {
    let layout = &vm.layout;
    // SAFETY: only entries of the JVM's symbol table are followed; the module's words are just compared.
    unsafe {
        let symbols = std::slice::from_raw_parts(layout.vm_symbols as *const usize, layout.vm_symbol_count);
        let java_base =
            *symbols.iter().find(|&&symbol| symbol != 0 && layout.symbol(symbol) == "java.base")?;
        let module = Some((vm.module_of)(first_klass)).filter(|&module| module != 0)?;
        (0..MODULE_WORDS)
            .map(|word| word * size_of::<usize>())
            .find(|&at| field::<usize>(module, at) == java_base)
    }
}

/// Drops the `+0x00007f...` that HotSpot appends to the name of a hidden class.
pub fn without_address(name: &str) -> &str {
    let digits = name.trim_end_matches(|c: char| c.is_ascii_hexdigit());
    digits.strip_suffix("+0x").filter(|_| digits.len() < name.len()).unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::without_address;

    #[test]
    fn only_an_address_is_dropped() {
        assert_eq!(without_address("a/B$$Lambda$1+0x00007f3c04000a00"), "a/B$$Lambda$1");
        assert_eq!(without_address("a/Facade"), "a/Facade");
        assert_eq!(without_address("a/B+0x"), "a/B+0x");
    }
}
