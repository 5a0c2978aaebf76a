//! Class loaders, which lock themselves around the program's own `findClass` (JLS 12.2, and `ClassLoader.loadClass`).

use clinit_bytecode::{ClassIndex, MethodIndex, Op, Text};

use super::Site;
use crate::{
    Effect, Hold, LockKind, Need, Root,
    follow::{Interpreter, branch::RARE},
    memory::{Nature, ObjectId, Value},
};

const CLASS_LOADER: Text<'static> = Text::new(b"java/lang/ClassLoader");
const BASES: [Text<'static>; 3] =
    [CLASS_LOADER, Text::new(b"java/security/SecureClassLoader"), Text::new(b"java/net/URLClassLoader")];
const LOAD: [&str; 2] = ["loadClass", "(Ljava/lang/String;)Ljava/lang/Class;"];
const LOAD_AND_RESOLVE: [&str; 2] = ["loadClass", "(Ljava/lang/String;Z)Ljava/lang/Class;"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Context,
    Load,
    FindResource,
    GetLock,
}

pub(super) fn kind(class: &str, name: &str) -> Option<Kind> {
    let is_loader = BASES.iter().any(|&base| base == class);
    Some(match name {
        "getContextClassLoader" if class == "java/lang/Thread" => Kind::Context,
        "loadClass" if is_loader => Kind::Load,
        "getResource" | "getResources" | "getResourceAsStream" if is_loader => Kind::FindResource,
        "getClassLoadingLock" if is_loader => Kind::GetLock,
        _ => return None,
    })
}

impl<'p> Interpreter<'p> {
    pub(super) fn on_loader(&mut self, kind: Kind, site: &Site<'_, 'p>) -> Option<Value> {
        let loader = site.receiver?;
        let own = self.heap.only(loader).and_then(|object| self.own_loader(object));
        let own_lock = own.filter(|&class| !self.is_parallel_capable(class)).map(|_| loader);
        match kind {
            Kind::Context => self.walk.is_of_any_run().then(|| self.context_loader()),
            Kind::GetLock => own_lock,
            Kind::FindResource => {
                self.wait_for_loader(loader);
                None
            }
            Kind::Load => {
                self.wait_for_loader(loader);
                let name = site.of_type("Ljava/lang/String;")?;
                if own.is_some() && site.declared.len() == 1 {
                    self.invoke_virtual(CLASS_LOADER, LOAD_AND_RESOLVE, &[loader, name, Value::Int(0)]);
                } else if own.is_some() {
                    let hold = own_lock.and_then(|lock| self.hold_on(lock, LockKind::Monitor));
                    self.holding(hold, |it| {
                        it.invoke_virtual(CLASS_LOADER, ["findClass", LOAD[1]], &[loader, name])
                    });
                }
                Some(self.class_named(name, false))
            }
        }
    }

    pub fn load_with(&mut self, constructor: MethodIndex) {
        let loader = self.receiver_after(constructor.class, &[constructor]);
        self.invoke_virtual(CLASS_LOADER, LOAD, &[loader, Value::Unknown]);
    }

    /// A stand-in that can be told from other loaders, and may be null.
    pub(super) fn context_loader(&mut self) -> Value {
        let loader = self.allocate(CLASS_LOADER, Nature::Container, false);
        self.heap.among(vec![loader], false)
    }

    /// If this is the context loader, it may be any of the program's that lock themselves.
    pub(super) fn wait_for_loader(&mut self, loader: Value) {
        let is_context = |object| {
            matches!(self.heap[object].nature, Nature::Container)
                && self.types.name(self.heap[object].class) == CLASS_LOADER
        };
        if !self.walk.is_of_any_run() || !self.heap.objects(loader).any(is_context) {
            return;
        }
        let program = self.program;
        let classes: Vec<_> = BASES.iter().flat_map(|&base| self.index().subtypes(program, base)).collect();
        for class in classes {
            let is_synchronized = |method| program.method(method).access.is_synchronized();
            if !self.is_parallel_capable(class) || program.methods(class).any(is_synchronized) {
                let hold = Hold { monitor: Root::Loader(class).into(), kind: LockKind::Monitor };
                self.perhaps(RARE, Need::ContextLoader(class), |it| it.note(Effect::Lock(hold)));
            }
        }
    }

    /// The class of an object, if it is a loader that the program defines.
    pub(in crate::follow) fn own_loader(&mut self, object: ObjectId) -> Option<ClassIndex> {
        let class = Some(self.heap[object].class).filter(|&class| self.types.is_ours(class))?;
        let is_loader =
            self.types.ancestry(class).types.iter().any(|&above| BASES.contains(&self.types.name(above)));
        self.types.class(class).filter(|_| is_loader)
    }

    /// Such a loader has a lock for each name, so that two loads seldom meet.
    fn is_parallel_capable(&mut self, class: ClassIndex) -> bool {
        let registers = |op: &Op<'_>| matches!(op, Op::Invoke { method, .. } if method.name == "registerAsParallelCapable");
        let initializer = self.program.initializer(class);
        initializer
            .is_some_and(|method| self.links.routine(self.program, method).body.ops.iter().any(registers))
    }
}
