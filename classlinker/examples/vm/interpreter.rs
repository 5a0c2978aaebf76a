//! One thread's interpreter: static fields and methods, `int` arithmetic, exceptions, printing and sleeping.

use std::{fmt, io::Write, sync::Mutex, thread, time::Duration};

use cafebabe::{
    ClassFile,
    attributes::{AttributeData, CodeData},
    bytecode::Opcode,
    constant_pool::{LiteralConstant, Loadable, MemberRef},
};
use clinit_classlinker::{ClassId, UseError, VmThread};

use crate::classes::{ClassPath, Value};

/// What ends a method early. The linker keeps it for the later users of a failed class.
#[derive(Clone, Debug)]
pub enum Abrupt {
    /// An exception, with the story of its causes.
    Thrown(ClassId, String),
    /// The VM cannot go on, and no handler catches it.
    Fatal(String),
}

impl fmt::Display for Abrupt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Thrown(_, text) | Self::Fatal(text)) = self;
        f.write_str(text)
    }
}

fn fatal(text: impl fmt::Display) -> Abrupt {
    Abrupt::Fatal(text.to_string())
}

enum Flow {
    Next,
    Jump(i32),
    Return(Option<Value>),
}

#[derive(Default)]
struct Frame {
    locals: Vec<Value>,
    stack: Vec<Value>,
}

impl Frame {
    fn pop(&mut self) -> Result<Value, Abrupt> {
        self.stack.pop().ok_or_else(|| fatal("the stack is empty"))
    }

    fn int(&mut self) -> Result<i32, Abrupt> {
        if let Value::Int(int) = self.pop()? { Ok(int) } else { Err(fatal("an int was expected")) }
    }

    fn local(&mut self, slot: u16) -> Result<&mut Value, Abrupt> {
        self.locals.get_mut(usize::from(slot)).ok_or_else(|| fatal("there is no such local"))
    }

    fn on_two<R>(&mut self, operation: impl Fn(i32, i32) -> R) -> Result<R, Abrupt> {
        let (right, left) = (self.int()?, self.int()?);
        Ok(operation(left, right))
    }
}

pub struct Interpreter<'vm, W> {
    classes: &'vm ClassPath,
    thread: VmThread<ClassId, Abrupt>,
    out: &'vm Mutex<W>,
    depth: usize,
}

impl<'vm, W: Write> Interpreter<'vm, W> {
    const DEEPEST: usize = 200;

    pub fn new(classes: &'vm ClassPath, thread: VmThread<ClassId, Abrupt>, out: &'vm Mutex<W>) -> Self {
        Self { classes, thread, out, depth: 0 }
    }

    pub fn run_main(&mut self, name: &str) -> Result<(), Abrupt> {
        let class = self.load(name)?;
        self.initialize(class)?;
        let main = self.classes.file(class).and_then(|file| code_of(file, "main", "([Ljava/lang/String;)V"));
        self.execute(main.ok_or_else(|| fatal("it has no `main`"))?.0, vec![Value::Null]).map(drop)
    }

    /// All that a VM has to do for JVMS 5.5: run an initializer when told, and word the errors.
    fn initialize(&mut self, class: ClassId) -> Result<(), Abrupt> {
        let (classes, thread) = (self.classes, self.thread.clone());
        let run = |_: &mut _, &class: &ClassId| match classes
            .file(class)
            .and_then(|file| code_of(file, "<clinit>", "()V"))
        {
            Some((code, _)) => self.execute(code, Vec::new()).map(drop),
            None => Ok(()),
        };
        let name = |class| classes.table.graph().name(class);
        Err(match thread.initialize(&classes.table, &class, run) {
            Ok(()) => return Ok(()),
            Err(UseError::Threw { error: Abrupt::Thrown(thrown, story), .. })
                if !classes.extends(thrown, "java.lang.Error") =>
            {
                self.exception("ExceptionInInitializerError", format!(", caused by {story}"))
            }
            Err(
                UseError::Threw { error, .. }
                | UseError::Erroneous { cause: Some(error @ Abrupt::Fatal(_)), .. },
            ) => error,
            Err(UseError::Erroneous { class, cause }) => {
                let cause = cause.map(|cause| format!(", caused by {cause}")).unwrap_or_default();
                self.exception("NoClassDefFoundError", format!(": {}{cause}", name(class)))
            }
            Err(UseError::Deadlock(cycle)) => {
                let waits =
                    cycle.iter().map(|wait| format!("{} waits for {}", wait.thread.name, name(wait.class)));
                fatal(format!("a JVM would hang here: {}", Vec::from_iter(waits).join(", and ")))
            }
        })
    }

    fn load(&self, name: &str) -> Result<ClassId, Abrupt> {
        self.classes.table.graph().find(name).map(Ok).unwrap_or_else(|| {
            let _loading = self.thread.loading();
            self.classes.load(name).map_err(fatal)
        })
    }

    fn exception(&self, name: &str, story: String) -> Abrupt {
        let name = format!("java.lang.{name}");
        self.load(&name).map_or_else(|fatal| fatal, |class| Abrupt::Thrown(class, name + &story))
    }

    fn execute(
        &mut self,
        code: &'static CodeData<'static>,
        arguments: Vec<Value>,
    ) -> Result<Option<Value>, Abrupt> {
        let bytecode = code.bytecode.as_ref().expect("the parser decodes it by default");
        let at = |offset: usize| bytecode.get_opcode_index(offset).ok_or_else(|| fatal("a jump goes astray"));
        let mut frame = Frame::default();
        for argument in arguments {
            let second_slot = matches!(argument, Value::Long(_)).then_some(Value::Null);
            frame.locals.extend([argument].into_iter().chain(second_slot));
        }
        frame.locals.resize(code.max_locals.into(), Value::Null);
        let mut position = 0;
        while let Some((offset, opcode)) =
            bytecode.opcodes.get(position).filter(|_| self.depth < Self::DEEPEST)
        {
            self.depth += 1;
            let flow = self.step(&mut frame, opcode);
            self.depth -= 1;
            position = match flow {
                Ok(Flow::Next) => position + 1,
                Ok(Flow::Jump(by)) => at(offset.wrapping_add_signed(by as isize))?,
                Ok(Flow::Return(value)) => return Ok(value),
                Err(Abrupt::Thrown(class, story)) => {
                    let handler = code.exception_table.iter().find(|handler| {
                        (handler.start_pc..handler.end_pc).contains(&(*offset as u16))
                            && handler
                                .catch_type
                                .as_ref()
                                .is_none_or(|name| self.classes.extends(class, name))
                    });
                    frame.stack = vec![Value::Object(class)];
                    at(handler.ok_or(Abrupt::Thrown(class, story))?.handler_pc.into())?
                }
                Err(fatal) => return Err(fatal),
            };
        }
        Err(fatal("calls nest too deeply, or code runs off its end"))
    }

    fn step(&mut self, frame: &mut Frame, opcode: &'static Opcode<'static>) -> Result<Flow, Abrupt> {
        use Opcode::*;
        let jump_if = |taken, by: &i32| Ok(if taken { Flow::Jump(*by) } else { Flow::Next });
        let pushed = match opcode {
            AconstNull => Value::Null,
            IconstM1 => Value::Int(-1),
            Iconst0 => Value::Int(0),
            Iconst1 => Value::Int(1),
            Iconst2 => Value::Int(2),
            Iconst3 => Value::Int(3),
            Iconst4 => Value::Int(4),
            Iconst5 => Value::Int(5),
            Lconst0 => Value::Long(0),
            Lconst1 => Value::Long(1),
            &Bipush(int) => Value::Int(int.into()),
            &Sipush(int) => Value::Int(int.into()),
            Ldc(constant) | LdcW(constant) | Ldc2W(constant) => match constant {
                &Loadable::LiteralConstant(LiteralConstant::Integer(int)) => Value::Int(int),
                &Loadable::LiteralConstant(LiteralConstant::Long(long)) => Value::Long(long),
                Loadable::LiteralConstant(LiteralConstant::String(text)) => Value::Text(text),
                other => return Err(fatal(format!("this VM has no constant like {other:?}"))),
            },
            &(Iload(slot) | Lload(slot) | Aload(slot)) => frame.local(slot)?.clone(),
            &(Istore(slot) | Lstore(slot) | Astore(slot)) => {
                *frame.local(slot)? = frame.pop()?;
                return Ok(Flow::Next);
            }
            &Iinc(slot, by) => {
                if let Value::Int(int) = frame.local(slot)? {
                    *int = int.wrapping_add(by.into());
                }
                return Ok(Flow::Next);
            }
            Dup => frame.stack.last().cloned().ok_or_else(|| fatal("the stack is empty"))?,
            Pop => return frame.pop().map(|_| Flow::Next),
            Iadd => Value::Int(frame.on_two(i32::wrapping_add)?),
            Isub => Value::Int(frame.on_two(i32::wrapping_sub)?),
            Imul => Value::Int(frame.on_two(i32::wrapping_mul)?),
            Idiv | Irem => match frame.on_two(|left, right| (left, right))? {
                (_, 0) => return Err(self.exception("ArithmeticException", ": / by zero".into())),
                (left, right) if matches!(opcode, Idiv) => Value::Int(left.wrapping_div(right)),
                (left, right) => Value::Int(left.wrapping_rem(right)),
            },
            Ineg => Value::Int(frame.int()?.wrapping_neg()),
            I2l => Value::Long(frame.int()?.into()),
            Goto(by) => return jump_if(true, by),
            Ifeq(by) => return jump_if(frame.int()? == 0, by),
            Ifne(by) => return jump_if(frame.int()? != 0, by),
            Iflt(by) => return jump_if(frame.int()? < 0, by),
            Ifle(by) => return jump_if(frame.int()? <= 0, by),
            Ifgt(by) => return jump_if(frame.int()? > 0, by),
            Ifge(by) => return jump_if(frame.int()? >= 0, by),
            IfIcmpeq(by) => return jump_if(frame.on_two(|left, right| left == right)?, by),
            IfIcmpne(by) => return jump_if(frame.on_two(|left, right| left != right)?, by),
            IfIcmplt(by) => return jump_if(frame.on_two(|left, right| left < right)?, by),
            IfIcmple(by) => return jump_if(frame.on_two(|left, right| left <= right)?, by),
            IfIcmpgt(by) => return jump_if(frame.on_two(|left, right| left > right)?, by),
            IfIcmpge(by) => return jump_if(frame.on_two(|left, right| left >= right)?, by),
            Lookupswitch(table) => {
                let key = frame.int()?;
                let arm = table.match_offsets.iter().find(|(case, _)| *case == key);
                return jump_if(true, arm.map_or(&table.default, |(_, by)| by));
            }
            Tableswitch(table) => {
                let arm = table.jumps.get(frame.int()?.wrapping_sub(table.low) as u32 as usize);
                return jump_if(true, arm.unwrap_or(&table.default));
            }
            Return => return Ok(Flow::Return(None)),
            Ireturn | Lreturn | Areturn => return Ok(Flow::Return(Some(frame.pop()?))),
            Athrow => match frame.pop()? {
                Value::Object(class) => {
                    return Err(Abrupt::Thrown(class, self.classes.table.graph().name(class).into()));
                }
                other => return Err(fatal(format!("{other:?} cannot be thrown"))),
            },
            New(name) => {
                let class = self.load(name)?;
                self.initialize(class).map(|()| Value::Object(class))?
            }
            Getstatic(field)
                if (&*field.class_name, &*field.name_and_type.name) == ("java/lang/System", "out") =>
            {
                Value::Null
            }
            Getstatic(field) => {
                let zero = match &*field.name_and_type.descriptor {
                    "I" | "Z" | "B" | "S" | "C" => Value::Int(0),
                    "J" => Value::Long(0),
                    _ => Value::Null,
                };
                let key = self.static_field(field)?;
                self.classes.statics.lock().expect("no thread panics").get(&key).cloned().unwrap_or(zero)
            }
            Putstatic(field) => {
                let (key, value) = (self.static_field(field)?, frame.pop()?);
                self.classes.statics.lock().expect("no thread panics").insert(key, value);
                return Ok(Flow::Next);
            }
            Invokestatic(method) | Invokespecial(method) | Invokevirtual(method) => {
                let result = self.invoke(frame, method, opcode)?;
                frame.stack.extend(result);
                return Ok(Flow::Next);
            }
            other => return Err(fatal(format!("this VM cannot run {other:?}"))),
        };
        frame.stack.push(pushed);
        Ok(Flow::Next)
    }

    /// It is the class that declares a field that gets initialized, whichever one the code names.
    fn static_field(
        &mut self,
        field: &'static MemberRef<'static>,
    ) -> Result<(ClassId, &'static str), Abrupt> {
        let name = &*field.name_and_type.name;
        let declares =
            |file: &ClassFile<'_>| file.fields.iter().any(|field| field.name == name).then_some(());
        let (class, ()) =
            self.classes.resolve(self.load(&field.class_name)?, &declares).ok_or_else(|| missing(field))?;
        self.initialize(class).map(|()| (class, name))
    }

    fn invoke(
        &mut self,
        frame: &mut Frame,
        method: &MemberRef<'_>,
        how: &Opcode<'_>,
    ) -> Result<Option<Value>, Abrupt> {
        let (name, descriptor) = (&*method.name_and_type.name, &*method.name_and_type.descriptor);
        if method.class_name.starts_with("java/") {
            return self.invoke_native(frame, method).map(|()| None);
        } else if matches!(how, Opcode::Invokevirtual(_)) {
            return Err(fatal("this VM has no virtual calls"));
        }
        let found =
            self.classes.resolve(self.load(&method.class_name)?, &|file| code_of(file, name, descriptor));
        let (class, (code, parameters)) = found.ok_or_else(|| missing(method))?;
        let is_static = matches!(how, Opcode::Invokestatic(_));
        if is_static {
            self.initialize(class)?;
        }
        let arguments =
            frame.stack.split_off(frame.stack.len().saturating_sub(parameters + usize::from(!is_static)));
        self.execute(code, arguments)
    }

    fn invoke_native(&mut self, frame: &mut Frame, method: &MemberRef<'_>) -> Result<(), Abrupt> {
        let (name, descriptor) = (&*method.name_and_type.name, &*method.name_and_type.descriptor);
        let argument = (descriptor != "()V").then(|| frame.pop()).transpose()?;
        let text = match (&*method.class_name, name, descriptor, argument) {
            ("java/lang/Thread", "sleep", "(J)V", Some(Value::Long(ms @ 0..))) => {
                thread::sleep(Duration::from_millis(ms as u64));
                return Ok(());
            }
            (_, "<init>", "()V" | "(Ljava/lang/String;)V", _) => return frame.pop().map(drop),
            ("java/io/PrintStream", "print" | "println", _, None) => String::new(),
            ("java/io/PrintStream", "print" | "println", "(I)V", Some(Value::Int(int))) => int.to_string(),
            ("java/io/PrintStream", "print" | "println", _, Some(Value::Text(text))) => text.into(),
            ("java/io/PrintStream", "print" | "println", _, Some(Value::Null)) => "null".into(),
            _ => return Err(missing(method)),
        };
        frame.pop()?;
        let end = if name == "println" { "\n" } else { "" };
        write!(self.out.lock().expect("no thread panics"), "{text}{end}").map_err(fatal)
    }
}

fn missing(member: &MemberRef<'_>) -> Abrupt {
    fatal(format!("this VM has no {}.{}", member.class_name, member.name_and_type.name))
}

/// A method's code, and how many parameters it has.
fn code_of<'f>(file: &'f ClassFile<'f>, name: &str, descriptor: &str) -> Option<(&'f CodeData<'f>, usize)> {
    let method = file
        .methods
        .iter()
        .find(|method| method.name == name && method.descriptor.to_string() == descriptor)?;
    method.attributes.iter().find_map(|attribute| match &attribute.data {
        AttributeData::Code(code) => Some((code, method.descriptor.parameters.len())),
        _ => None,
    })
}
