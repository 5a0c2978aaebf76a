//! Collections, iterators, streams and references, each as one bag of all that was put in it.

use clinit_bytecode::Text;

use super::Site;
use crate::{
    Hold, LockKind,
    code::Target,
    follow::Interpreter,
    memory::{Nature, Value},
};

const OBJECT: &str = "Ljava/lang/Object;";

pub(super) fn is_container(class: &str) -> bool {
    const ENDINGS: [&str; 19] = [
        "List",
        "Set",
        "Map",
        "Collection",
        "Collections",
        "Queue",
        "Deque",
        "Vector",
        "Stack",
        "Hashtable",
        "Iterator",
        "Enumeration",
        "Map$Entry",
        "Optional",
        "Arrays",
        "AtomicReference",
        "Stream",
        "StreamSupport",
        "Spliterator",
    ];
    let (package, name) = class.rsplit_once('/').unwrap_or_default();
    match package {
        "java/lang" => name == "Iterable",
        "java/lang/ref" => name.ends_with("Reference"),
        "java/util" | "java/util/concurrent" | "java/util/concurrent/atomic" | "java/util/stream" => {
            ENDINGS.iter().any(|ending| name.ends_with(ending))
                && !name.starts_with("Abstract")
                && name != "BitSet"
        }
        _ => false,
    }
}

fn holds_elements(descriptor: Text<'_>) -> bool {
    let class = descriptor.class_of_descriptor().and_then(|class| str::from_utf8(class.as_bytes()).ok());
    descriptor.starts_with("[L") || descriptor.starts_with("[[") || class.is_some_and(is_container)
}

/// Whether a method only looks for its argument.
fn is_query(name: Text<'_>) -> bool {
    ["get", "contains", "remove", "equals", "indexOf", "lastIndexOf", "retain"]
        .iter()
        .any(|verb| name.starts_with(verb))
}

impl<'p> Interpreter<'p> {
    pub(super) fn on_container(&mut self, site: &Site<'_, 'p>) -> Option<Value> {
        let hold = self.lock_of_container(site);
        let result = self.holding(hold, |it| it.use_container(site))?;
        if site.name().starts_with("synchronized") {
            self.heap.objects(result).for_each(|object| self.heap[object].is_synchronized = true);
        }
        Some(result)
    }

    /// The lock that a collection takes around a call, and so around the function that the call is given.
    fn lock_of_container(&mut self, site: &Site<'_, 'p>) -> Option<Hold> {
        let receiver = site.receiver.filter(|_| self.walk.runs.is_some() && site.name() != "<init>")?;
        let object = &self.heap[self.heap.only(self.heap.usual(receiver))?];
        let changes =
            ["compute", "merge", "put", "remove", "replace"].iter().any(|verb| site.name().starts_with(verb));
        let kind = match self.types.name(object.class).as_bytes() {
            _ if object.is_synchronized => LockKind::Monitor,
            b"java/util/Hashtable" | b"java/util/Vector" | b"java/util/Stack" => LockKind::Monitor,
            b"java/util/concurrent/ConcurrentHashMap" if changes && self.walk.is_of_any_run() => {
                LockKind::Bin
            }
            _ => return None,
        };
        self.hold_on(receiver, kind)
    }

    fn use_container(&mut self, site: &Site<'_, 'p>) -> Option<Value> {
        let &Site { receiver, target, result, ref declared, .. } = site;
        let name = site.name();
        if let (Some(Value::One(object)), Target::Method(method)) = (receiver, target) {
            // An interface's default method works through the class's own.
            let is_own_class = matches!(self.heap[object].nature, Nature::Plain)
                && self.types.is_ours(self.heap[object].class);
            if is_own_class && self.program.class(method.class).access().is_interface() {
                return None;
            }
        }
        receiver.into_iter().for_each(|receiver| self.make_providers(receiver));
        // A static method such as `Collections.addAll` or `unmodifiableList` works on its first argument.
        let first =
            declared.first().filter(|(declared, _)| holds_elements(*declared)).map(|&(_, first)| first);
        let bag = receiver.or(first.filter(|_| !holds_elements(result)));
        let bag = bag.filter(|&bag| self.heap.objects(bag).next().is_some()).unwrap_or_else(|| {
            self.container(if receiver.is_some() { Value::Unknown } else { Value::Unset })
        });
        for &(declared, value) in declared.iter().filter(|_| !is_query(name)) {
            if holds_elements(declared) {
                self.make_providers(value);
                let elements = self.heap.element(value);
                self.add_element(bag, elements);
            } else if declared == OBJECT || declared == "Ljava/lang/Enum;" {
                self.add_element(bag, value);
            }
        }

        self.call_back_for(site, bag);

        let (is_stream, is_parallel) =
            (result.starts_with("Ljava/util/stream/"), self.is_parallel(site, bag));
        let input = self.heap.element(bag);
        // A comparator that a collection is made with is called later, on what it is then given.
        let own = if name == "<init>" || name == "onClose" {
            Vec::new()
        } else {
            self.functions_given(site, input)
        };
        let mut stages = Vec::new();
        if site.call.named.class.starts_with("java/util/stream/") {
            let upstream =
                declared.iter().filter(|(declared, _)| holds_elements(*declared)).map(|&(_, stream)| stream);
            stages.extend(receiver.into_iter().chain(upstream).flat_map(|stream| self.stages_of(stream)));
        }
        stages.extend(&own);
        if is_parallel && !is_stream && name != "isParallel" && name != "iterator" {
            self.share_out(&stages);
        }
        let mut outputs = None;
        for stage in own {
            let gives_elements =
                ["map", "flatMap", "compute", "orElseGet"].iter().any(|verb| name.starts_with(verb));
            outputs = self.call_on_each(stage).filter(|_| gives_elements);
        }
        if let Some(outputs) = outputs.filter(|_| !holds_elements(result)) {
            self.add_element(bag, outputs);
        }

        Some(if is_stream || (outputs.is_some() && holds_elements(result)) {
            let contents = outputs.unwrap_or_else(|| self.heap.element(bag));
            let stream = self.container(contents);
            self.heap.objects(stream).for_each(|stream| self.heap[stream].is_parallel = is_parallel);
            self.keep_stages(stream, if is_stream { &stages } else { &[] });
            stream
        } else if name == "collect" {
            let contents = self.heap.element(bag);
            let collected = self.container(contents);
            self.heap.join(collected, Value::Unknown)
        } else if holds_elements(result) {
            self.view_of(bag)
        } else if result == OBJECT {
            self.heap.element(bag)
        } else {
            Value::Unknown
        })
    }

    /// An iterator, key set or the like. It is of another class than its collection, so it cannot be the same object.
    fn view_of(&mut self, bag: Value) -> Value {
        match bag {
            Value::One(object) if matches!(self.heap[object].nature, Nature::Container) => {
                self.heap.join(bag, Value::NULL)
            }
            _ => {
                let contents = self.heap.element(bag);
                self.container(contents)
            }
        }
    }
}
