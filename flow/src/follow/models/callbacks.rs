//! The methods that the JDK calls on the objects that it hashes, sorts or prints.

use clinit_bytecode::Text;

use super::Site;
use crate::{
    LockKind, Need,
    code::{OBJECT, Target},
    follow::{Interpreter, dispatch::EACH_OF_SEVERAL},
    memory::{Nature, Value},
};

type Method = [&'static str; 2];

const HASH_CODE: Method = ["hashCode", "()I"];
const EQUALS: Method = ["equals", "(Ljava/lang/Object;)Z"];
const COMPARE_TO: Method = ["compareTo", "(Ljava/lang/Object;)I"];
const TO_STRING: Method = ["toString", "()Ljava/lang/String;"];
const COMPARATOR: &str = "Ljava/util/Comparator;";

pub(super) fn prints(class: &str, name: &str) -> bool {
    match class {
        "java/io/PrintStream" | "java/io/PrintWriter" => name.starts_with("print") || name == "format",
        "java/lang/String" => matches!(name, "format" | "formatted"),
        "java/util/Formatter" | "java/text/MessageFormat" => name == "format",
        _ => false,
    }
}

impl<'p> Interpreter<'p> {
    /// The real code is still followed for a startup.
    pub(super) fn on_print(&mut self, site: &Site<'_, 'p>) -> Option<Value> {
        let hold = site.receiver.filter(|_| site.call.named.class == "java/io/PrintStream");
        let hold = hold.and_then(|stream| self.hold_on(stream, LockKind::Monitor));
        site.of_type("Ljava/lang/Object;").into_iter().for_each(|object| self.call_back(TO_STRING, object));
        let formatted = site.of_type("[Ljava/lang/Object;").map(|array| self.heap.element(array));
        self.holding(hold, |it| formatted.into_iter().for_each(|objects| it.call_back(TO_STRING, objects)));
        self.walk.runs.map(|_| Value::Unknown)
    }

    /// `bag` has the call's elements by now.
    pub(super) fn call_back_for(&mut self, site: &Site<'_, 'p>, bag: Value) {
        let (name, named) = (site.name().decode(), site.call.named.class);
        let class = self.heap.only(bag).filter(|&it| matches!(self.heap[it].nature, Nature::Plain));
        let class = class.map_or(named, |object| self.types.name(self.heap[object].class)).decode();
        let is_keyed = ["add", "put", "offer", "get", "contains", "remove", "compute", "merge"]
            .iter()
            .any(|verb| name.starts_with(verb))
            && name != "containsValue";
        let given =
            site.declared.first().filter(|_| site.receiver.is_some() && (is_keyed || name == "<init>"));
        let key = match given {
            Some(&(declared, key)) if declared == "Ljava/lang/Object;" => key,
            Some(&(declared, many)) if declared == "Ljava/util/Collection;" => self.heap.element(many),
            _ => Value::Unset,
        };
        let comparator = site.of_type(COMPARATOR).filter(|&comparator| comparator != Value::NULL);
        let is_sorted = ["Tree", "SkipList", "Priority"].iter().any(|part| class.contains(part));
        match (&*name, comparator) {
            ("<init>", Some(comparator)) => {
                self.keep_stages(bag, &[(Text::new(COMPARATOR.as_bytes()), comparator, Value::Unset)])
            }
            ("sort" | "parallelSort" | "sorted" | "min" | "max" | "binarySearch", None) => {
                self.call_back_on_all(COMPARE_TO, bag)
            }
            ("toString" | "deepToString", _) => self.call_back_on_all(TO_STRING, bag),
            ("hashCode" | "deepHashCode" | "distinct", _) => self.call_back_on_all(HASH_CODE, bag),
            ("of" | "copyOf" | "ofEntries", _) if class == "java/util/Set" || class == "java/util/Map" => {
                // Up to two elements, or one entry, are kept without hashing.
                let is_one_of_many = |&(declared, _): &(Text<'_>, _)| declared != "Ljava/lang/Object;";
                let step = if class.ends_with("Map") { 2 } else { 1 };
                match site.declared.len() {
                    _ if site.declared.iter().any(is_one_of_many) => self.call_back_on_all(HASH_CODE, bag),
                    2 if step == 1 => self.call_back(EQUALS, site.argument(0)),
                    3.. => site
                        .declared
                        .iter()
                        .step_by(step)
                        .for_each(|&(_, key)| self.call_back(HASH_CODE, key)),
                    _ => {}
                }
            }
            _ if key == Value::Unset => {}
            _ if is_sorted => match self.stages_of(bag).first() {
                Some(&(declared, comparator, _)) => _ = self.call_function(declared, comparator, key),
                None => self.call_back(COMPARE_TO, key),
            },
            _ if class.contains("Identity") || class.contains("Enum") => {}
            _ if class.contains("Hash") || class.ends_with("Map") || class.ends_with("Set") => {
                self.call_back(HASH_CODE, key)
            }
            ("contains" | "remove", _) => {
                self.perhaps(EACH_OF_SEVERAL, Need::Branch, |it| it.call_back(EQUALS, key))
            }
            _ => {}
        }
    }

    fn call_back_on_all(&mut self, method: Method, bag: Value) {
        let elements = self.heap.element(bag);
        self.call_back(method, elements);
    }

    /// On those objects whose class has a method of its own for it.
    fn call_back(&mut self, method @ [name, descriptor]: Method, value: Value) {
        if !self.heap.is_ours(value) {
            return;
        }
        let signature = self.types.signature(Text::new(name.as_bytes()), Text::new(descriptor.as_bytes()));
        let mut objects: Vec<_> = self.heap.objects(value).collect();
        objects.retain(|&object| {
            let target = self.types.method(self.heap[object].class, signature);
            // The JDK's collections are not the platform's where the JDK is the input.
            matches!(self.heap[object].nature, Nature::Plain)
                && matches!(target, Target::Method(own) if !self.is_platform(own.class))
                && self.model_of(target, Text::new(name.as_bytes())).is_none()
        });
        let receiver = if objects.len() == self.heap.objects(value).count() && !value.is_open() {
            value
        } else {
            self.heap.among(objects, false)
        };
        if self.heap.is_known(receiver) {
            let (class, arguments) = if method == COMPARE_TO {
                (Text::new(b"java/lang/Comparable"), 2)
            } else {
                (OBJECT, 1 + usize::from(method == EQUALS))
            };
            self.invoke_virtual(class, method, &vec![receiver; arguments]);
        }
    }
}
