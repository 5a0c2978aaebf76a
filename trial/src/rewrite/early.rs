//! Has `main` begin by starting a thread for each of some classes, which initializes it.

use clinit_agent::rewrite::{
    MAGIC, NO_ARGUMENTS, Unfit,
    bytes::Writer,
    operands::INVOKESTATIC,
    pool::{Appendix, METHOD, modified_utf8},
};

use super::{
    Refusal,
    class_file::{ClassFile, PUBLIC, STATIC},
    code::{Code, Frame, ICONST_1, LDC_W, RETURN, Type},
};

const PUBLIC_SUPER: u16 = 0x0021;
const JAVA_8: u16 = 52;
const THREAD: &[u8] = b"java/lang/Thread";
const TAKES_A_NAME: &[u8] = b"(Ljava/lang/String;)V";
const BEGIN: &[u8] = b"begin";

const ALOAD_0: u8 = 0x2A;
const ALOAD_1: u8 = 0x2B;
const DUP: u8 = 0x59;
const INVOKEVIRTUAL: u8 = 0xB6;
const INVOKESPECIAL: u8 = 0xB7;
const NEW: u8 = 0xBB;

/// Puts a call of the `helper` class before the static `main` that has this line, or else the first. Returns its first line.
pub fn start_early(
    class: &mut ClassFile<'_>,
    helper: &[u8],
    line: Option<u32>,
) -> Result<Option<u32>, Refusal> {
    let mut mains = Vec::new();
    for (position, method) in class
        .methods
        .iter()
        .enumerate()
        .filter(|(_, method)| method.name == b"main" && method.access & STATIC != 0)
    {
        let Some(names) = object_parameters(&method.descriptor) else { continue };
        let parameters = names.into_iter().map(|name| Ok(Type(Type::OBJECT, class.added.class(name)?)));
        mains.push((position, Code::read(method, &class.pool, parameters.collect::<Result<_, Unfit>>()?)?));
    }
    let entered = mains.iter().find(|(_, code)| code.lines.values().any(|&its| Some(its.into()) == line));
    let (position, original) =
        entered.or(mains.first()).ok_or("the main class has no static `main` to start a thread in")?;
    let owner = class.added.class(helper)?;
    let [high, low] = class.added.member(METHOD, owner, BEGIN, NO_ARGUMENTS)?.to_be_bytes();
    let mut code = Code { bytes: vec![INVOKESTATIC, high, low], ..Code::default() };
    code.append(original, 0..original.bytes.len() as u16)?;
    class.set_code(*position, &code)?;
    Ok(original.lines.values().min().map(|&line| line.into()))
}

/// The classes of a method's parameters, if it has no primitive one.
fn object_parameters<'a>(descriptor: &'a [u8]) -> Option<Vec<&'a [u8]>> {
    let list = descriptor.strip_prefix(b"(")?.split(|&byte| byte == b')').next()?;
    let class = |parameter: &'a [u8]| match parameter {
        [b'L', name @ .., b';'] => Some(name),
        array => (array.starts_with(b"[L") && array.ends_with(b";")).then_some(array),
    };
    list.split_inclusive(|&byte| byte == b';').map(class).collect()
}

/// A subclass of `Thread` whose `begin` starts a daemon for each of the `classes`. Each has its class's name.
pub fn early_thread_class(name: &[u8], classes: &[String]) -> Result<Vec<u8>, Unfit> {
    let mut constants = Appendix::after(1);
    let (this, thread) = (constants.class(name)?, constants.class(THREAD)?);
    let mut empty = MAGIC.to_be_bytes().to_vec();
    [0, JAVA_8, constants.pool_count].into_iter().for_each(|word| empty.put_u16(word));
    empty.extend(constants.entries);
    [PUBLIC_SUPER, this, thread, 0, 0, 0, 0].into_iter().for_each(|word| empty.put_u16(word));
    let mut class = ClassFile::read(&empty)?;

    let (class_class, throwable) =
        (class.added.class(b"java/lang/Class")?, class.added.class(b"java/lang/Throwable")?);
    let mut call = |opcode, owner, name: &[u8], descriptor: &[u8]| {
        class
            .added
            .member(METHOD, owner, name, descriptor)
            .map(|index| [&[opcode][..], &index.to_be_bytes()].concat())
    };
    let construct =
        [vec![ALOAD_0, ALOAD_1], call(INVOKESPECIAL, thread, b"<init>", TAKES_A_NAME)?, vec![RETURN]]
            .concat();
    let run = [
        vec![ALOAD_0],
        call(INVOKEVIRTUAL, thread, b"getName", b"()Ljava/lang/String;")?,
        call(INVOKESTATIC, class_class, b"forName", b"(Ljava/lang/String;)Ljava/lang/Class;")?,
        vec![RETURN, RETURN],
    ]
    .concat();
    let start = [
        call(INVOKESPECIAL, this, b"<init>", TAKES_A_NAME)?,
        vec![DUP, ICONST_1],
        call(INVOKEVIRTUAL, thread, b"setDaemon", b"(Z)V")?,
        call(INVOKEVIRTUAL, thread, b"start", NO_ARGUMENTS)?,
    ]
    .concat();
    let mut begin = Vec::new();
    for target in classes {
        let string = class.string(&modified_utf8(target))?;
        begin.extend([&[NEW][..], &this.to_be_bytes(), &[DUP, LDC_W], &string, &start].concat());
    }
    begin.push(RETURN);

    let code = |bytes| Code { max_stack: 3, max_locals: 2, bytes, ..Code::default() };
    // The second `return` catches a failure, which the class's next user gets again.
    let handler = run.len() as u16 - 1;
    let frames = [(handler, Frame { locals: vec![], stack: vec![Type(Type::OBJECT, throwable)] })].into();
    class.add_method(PUBLIC, b"<init>", TAKES_A_NAME, &code(construct))?;
    class.add_method(
        PUBLIC,
        b"run",
        NO_ARGUMENTS,
        &Code { handlers: vec![[0, handler, handler, 0]], frames, ..code(run) },
    )?;
    class.add_method(PUBLIC | STATIC, BEGIN, NO_ARGUMENTS, &code(begin))?;
    class.write()
}
