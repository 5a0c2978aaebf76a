//! Calls and loaded constants, whose effect on the stack the constant pool decides.

use super::Lowering;
use crate::{
    Constant, Damage, Dispatch, Lambda, MemberRef, Method, Op, Register, Registers, Text,
    classfile::pool::{tag, wrong_kind},
    cursor::Cursor,
};

/// JVMS 4.3.3.
const MOST_PARAMETER_SLOTS: u32 = 255;

/// Appends the slot of each parameter, counting from `slots`. Returns the slots that are then taken, and the
/// result's type.
#[inline]
fn parameter_slots<'a>(descriptor: Text<'a>, mut slots: u32, list: &mut Vec<u32>) -> Option<(u32, Text<'a>)> {
    let mut rest = descriptor.0.strip_prefix(b"(")?;
    while slots <= MOST_PARAMETER_SLOTS {
        let first = *rest.first()?;
        if first == b')' {
            return (rest.len() > 1).then(|| (slots, Text(&rest[1..])));
        }
        list.push(slots);
        slots += if first == b'J' || first == b'D' { 2 } else { 1 };
        while let [b'[', element @ ..] = rest {
            rest = element;
        }
        let last = if *rest.first()? == b'L' { memchr::memchr(b';', rest)? } else { 0 };
        rest = &rest[last + 1..];
    }
    None
}

impl<'a> Lowering<'a> {
    pub(super) fn parameters(&mut self, method: Method<'a>) -> Result<(), Damage> {
        let receivers = u32::from(!method.access.is_static());
        self.body.parameters.extend(0..receivers);
        match parameter_slots(method.descriptor, receivers, &mut self.body.parameters) {
            Some((slots, _)) if slots <= self.code.max_locals => Ok(()),
            Some(_) => Err(self.damage("the parameters do not fit in the local variables")),
            None => Err(self.damage("the method's descriptor is malformed")),
        }
    }

    /// Takes a call's arguments off the stack and puts its result on. Returns those, and the result's type.
    #[inline]
    fn call(
        &mut self,
        descriptor: Text<'a>,
        receivers: u32,
    ) -> Result<(Registers, Option<Register>, Text<'a>), Damage> {
        let start = self.body.operands.len();
        self.body.operands.extend(0..receivers);
        let (slots, result) = parameter_slots(descriptor, receivers, &mut self.body.operands)
            .ok_or_else(|| self.damage("the descriptor of a call is malformed"))?;
        let base = self.pop(slots)?;
        self.body.operands[start..].iter_mut().for_each(|slot| *slot += base);
        let to = match result.0 {
            b"V" => None,
            b"J" | b"D" => Some(self.push(2)?),
            _ => Some(self.push(1)?),
        };
        Ok((self.body.operands_from(start), to, result))
    }

    pub(super) fn invoke(&mut self, dispatch: Dispatch, operands: &mut Cursor<'_>) -> Result<Op<'a>, Damage> {
        let method = self.pool.method(operands)?;
        let (arguments, to, _) = self.call(method.descriptor, (dispatch != Dispatch::Static).into())?;
        Ok(Op::Invoke { to, dispatch, method, arguments })
    }

    pub(super) fn invoke_dynamic(&mut self, operands: &mut Cursor<'_>) -> Result<Op<'a>, Damage> {
        let mut site = self.pool.follow(operands, &[tag::INVOKE_DYNAMIC], "a dynamic call")?;
        let (bootstrap, mut settings) = self.bootstrap(&mut site)?;
        let (name, descriptor) = self.pool.name_and_type(&mut site)?;
        let (arguments, to, result) = self.call(descriptor, 0)?;
        // Both `metafactory` and `altMetafactory` take the interface's method type first, then the target.
        if bootstrap.class == "java/lang/invoke/LambdaMetafactory"
            && let (Some(to), Some(interface)) = (to, result.class_of_descriptor())
            && settings.u16_be()? >= 2
        {
            let _method_type = settings.u16_be()?;
            let (kind, target) = self.pool.method_handle(&mut settings)?;
            let dispatch = match kind {
                6 => Dispatch::Static,
                7 | 8 => Dispatch::Direct,
                _ => Dispatch::Virtual,
            };
            let lambda = Box::new(Lambda { interface, name, target, dispatch });
            return Ok(Op::Lambda { to, lambda, captured: arguments });
        }
        // A recipe that comes with further constants is rare, and is left out.
        let mut recipe = None;
        if bootstrap.class == "java/lang/invoke/StringConcatFactory"
            && settings.u16_be()? == 1
            && let Some((tag::STRING, mut constant)) = self.pool.get(settings.u16_be()?)
        {
            recipe = Some(Box::new(self.pool.text(&mut constant)?));
        }
        Ok(Op::Dynamic { to, bootstrap, recipe, arguments })
    }

    /// Reads the number of a bootstrap method. Returns the method, and a cursor at its counted arguments.
    fn bootstrap(&self, site: &mut Cursor<'_>) -> Result<(MemberRef<'a>, Cursor<'a>), Damage> {
        let number = site.u16_be()?;
        let Some(&offset) = self.class.bootstraps.get(usize::from(number)) else {
            return Err(Damage::new(site.offset() - 2, format!("there is no bootstrap method {number}")));
        };
        let mut entry = Cursor::new(self.pool.data, offset as usize);
        let (_kind, method) = self.pool.method_handle(&mut entry)?;
        Ok((method, entry))
    }

    pub(super) fn constant(&mut self, number: u16, slots: u32) -> Result<Op<'a>, Damage> {
        let to = self.push(slots)?;
        let value = match self.pool.get(number) {
            Some((tag::INTEGER, mut constant)) => Constant::Int(constant.u32_be()? as i32),
            Some((tag::STRING, mut constant)) => Constant::String(self.pool.text(&mut constant)?),
            Some((tag::CLASS, mut constant)) => Constant::Class(self.pool.text(&mut constant)?),
            Some((tag::LONG, mut constant)) => match i64::from_be_bytes(constant.array()?) {
                i64::MAX => Constant::Int(i32::MAX),
                _ => return Ok(Op::Opaque { to }),
            },
            Some((tag::FLOAT | tag::DOUBLE | tag::METHOD_HANDLE | tag::METHOD_TYPE, _)) => {
                return Ok(Op::Opaque { to });
            }
            Some((tag::DYNAMIC, mut constant)) => {
                let (bootstrap, _) = self.bootstrap(&mut constant)?;
                return Ok(Op::Dynamic {
                    to: Some(to),
                    bootstrap,
                    recipe: None,
                    arguments: self.body.add_operands([]),
                });
            }
            _ => return Err(wrong_kind(self.code.start + self.at + 1, number, "one that can be loaded")),
        };
        Ok(Op::Constant { to, value })
    }
}
