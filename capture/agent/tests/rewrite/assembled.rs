//! Class files with initializers that `javac` never writes.

/// The index of `hook/Hook.choice()I`.
pub const CHOICE: u8 = 13;
/// The index of `hook/Hook.fail()V`.
pub const FAIL: u8 = 16;
/// The index of the class `java/lang/Object`.
pub const OBJECT: u8 = 4;
/// The index of the class `java/lang/Throwable`.
pub const THROWABLE: u8 = 18;
/// The index of `java/lang/Object.<init>()V`.
pub const CONSTRUCTOR: u8 = 21;
/// The index of the text `StackMapTable`.
pub const FRAMES: u16 = 22;
/// The index of the text `LineNumberTable`.
pub const LINES: u16 = 23;
/// The count of a pool without spare constants.
pub const POOL_COUNT: u16 = 24;

pub const RETURN: u8 = 0xB1;

#[derive(Clone, Default)]
pub struct Assembled {
    pub version: u16,
    pub code: Vec<u8>,
    pub handlers: Vec<[u16; 4]>,
    pub attributes: Vec<(u16, Vec<u8>)>,
    pub spare_constants: u16,
}

pub fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

impl Assembled {
    pub fn new(version: u16, code: &[&[u8]]) -> Self {
        Self { version, code: code.concat(), ..Self::default() }
    }

    pub fn with(mut self, attribute: u16, body: &[u8]) -> Self {
        self.attributes.push((attribute, body.to_vec()));
        self
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        let text = |text: &str| [&[1][..], &words(&[text.len() as u16]), text.as_bytes()].concat();
        let entry = |tag: u8, fields: &[u16]| [vec![tag], words(fields)].concat();
        #[rustfmt::skip]
        let pool = [
            text(name), entry(7, &[1]), text("java/lang/Object"), entry(7, &[3]),
            text("<clinit>"), text("()V"), text("Code"), text(crate::HOOK), entry(7, &[8]),
            text("choice"), text("()I"), entry(12, &[10, 11]), entry(10, &[9, 12]),
            text("fail"), entry(12, &[14, 6]), entry(10, &[9, 15]),
            text("java/lang/Throwable"), entry(7, &[17]),
            text("<init>"), entry(12, &[19, 6]), entry(10, &[4, 20]),
            text("StackMapTable"), text("LineNumberTable"),
            text("").repeat(self.spare_constants.into()),
        ];
        let max_stack = if self.code == [RETURN] { 0 } else { 3 };
        let mut code = [words(&[max_stack, 300]), sized(&self.code)].concat();
        code.extend(words(&[self.handlers.len() as u16]));
        code.extend(words(self.handlers.as_flattened()));
        code.extend(words(&[self.attributes.len() as u16]));
        for (name, body) in &self.attributes {
            code.extend([words(&[*name]), sized(body)].concat());
        }
        let minor = if self.version == 45 { 3 } else { 0 };
        let header = words(&[0xCAFE, 0xBABE, minor, self.version, POOL_COUNT + self.spare_constants]);
        // A public class with one method, which has one attribute.
        let members = words(&[0x21, 2, 4, 0, 0, 1, 8, 5, 6, 1, 7]);
        [header, pool.concat(), members, sized(&code), words(&[0])].concat()
    }
}

/// Returns in two ways, and throws at line 30 if the choice is 2. `nops` shifts the switch.
pub fn table_switch(version: u16, nops: u8) -> Assembled {
    let padding = 3 - (nops + 3) % 4;
    let first = 17 + padding + 4;
    let int = |value: u8| [0, 0, 0, value];
    let operands = [int(first + 2), int(0), int(1), int(first), int(first + 1)].concat();
    let (start, gap) = (vec![0; nops.into()], vec![0; padding.into()]);
    let at = nops + 3 + first;
    Assembled::new(
        version,
        &[&start, &[0xB8, 0, CHOICE, 0xAA], &gap, &operands, &[RETURN, RETURN, 0xB8, 0, FAIL, RETURN]],
    )
    .with(FRAMES, &[0, 3, at, 0, 0])
    .with(LINES, &words(&[4, 0, 10, (at + 1).into(), 20, (at + 2).into(), 30, (at + 5).into(), 40]))
}

/// Jumps over a `return` to a switch whose targets lie before and behind it.
pub fn lookup_switch(version: u16) -> Assembled {
    let operands = [-7, 1, 2, 18].map(i32::to_be_bytes).concat();
    let code: [&[u8]; 4] =
        [&[0xA7, 0, 4, RETURN], &[0xB8, 0, CHOICE, 0, 0, 0, 0xAB, 0], &operands, &[0xB8, 0, FAIL, RETURN]];
    Assembled::new(version, &code).with(FRAMES, &[0, 3, 3, 0, 23])
}

/// An object that is created behind a `return` is still uninitialized at a branch's target.
pub fn uninitialized(version: u16) -> Assembled {
    let code: [&[u8]; 3] = [
        &[0xB8, 0, CHOICE, 0x9A, 0, 4, RETURN],
        &[0xBB, 0, OBJECT, 0xA7, 0, 3],
        &[0xB7, 0, CONSTRUCTOR, RETURN],
    ];
    Assembled::new(version, &code).with(FRAMES, &[0, 2, 7, 64 + 5, 8, 0, 7])
}

/// Its handler covers a `return`, which leaves a value on the stack, and ends in another.
pub fn catch_all(version: u16) -> Assembled {
    let code = [0xB8, 0, CHOICE, 0x99, 0, 6, 0xB8, 0, FAIL, 0x04, RETURN, RETURN];
    let class = Assembled::new(version, &[&code]).with(FRAMES, &[0, 2, 9, 64 + 1, 7, 0, THROWABLE]);
    Assembled { handlers: vec![[0, 11, 11, 0]], ..class }
}

/// Calls a subroutine behind a `return`, with `jsr` and `jsr_w`. It uses `wide` instructions.
pub fn subroutine(version: u16) -> Assembled {
    let code: [&[u8]; 4] = [
        &[0xA8, 0, 9, 0xC9, 0, 0, 0, 6, RETURN],
        &[0xC4, 0x3A, 1, 0, 0x03, 0x36, RETURN, 0xC4, 0x84, 0, RETURN, 0, RETURN],
        &[0xB8, 0, CHOICE, 0x99, 0, 6, 0xB8, 0, FAIL],
        &[0xC4, 0xA9, 1, 0],
    ];
    Assembled::new(version, &code)
}

/// Jumps `distance` bytes, over one `return`.
pub fn long_jump(distance: u16) -> Assembled {
    let filler = vec![0; usize::from(distance) - 4];
    Assembled::new(49, &[&[0xA7], &words(&[distance]), &filler, &[RETURN, RETURN]])
}

/// Code of `length` bytes that does nothing.
pub fn idle(version: u16, length: usize) -> Assembled {
    Assembled::new(version, &[&vec![0; length - 1], &[RETURN]])
}
