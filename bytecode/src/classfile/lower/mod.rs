//! Stack code into register ops. Slot `i` of the operand stack is register `max_locals + i`, so all that must be
//! known before an instruction is the depth of the stack.
//!
//! One sweep in the order of the file finds nearly every depth in time. Only when some code is reached by nothing
//! but a jump backwards are the other depths searched for, and the sweep made again. Dead code gives no ops.

mod calls;
mod instructions;

use super::{ClassFile, code::Code, pool::Pool};
use crate::{Body, Damage, Handler, Method, Op, Register, limits};

const UNKNOWN: u32 = u32::MAX;

/// What is known about one byte of the code.
#[derive(Clone, Copy)]
struct Mark {
    /// The depth of the stack, if control gets here.
    depth: u32,
    /// The index of the next op, if an instruction begins here.
    op: u32,
    is_handler: bool,
}

/// Until `link`, the targets in `body` are offsets in the code.
struct Lowering<'a> {
    class: &'a ClassFile,
    pool: Pool<'a>,
    code: Code<'a>,
    body: Body<'a>,
    marks: Vec<Mark>,
    /// The offset of the instruction at hand, and the depth of the stack as it goes.
    at: usize,
    depth: u32,
    /// The sweep has passed every offset below this one.
    swept: usize,
    /// Offsets that were first reached after the sweep had passed them.
    missed: Vec<usize>,
    has_jumps: bool,
    /// The offset after each `jsr`, and the op of each `ret`.
    return_points: Vec<u32>,
    returns: Vec<usize>,
}

pub(super) fn body<'a>(class: &'a ClassFile, method: Method<'a>, code: Code<'a>) -> Result<Body<'a>, Damage> {
    let expected_ops = code.length / 2 + 2;
    let mut lowering = Lowering {
        class,
        pool: class.pool(),
        code,
        body: Body {
            registers: code.max_locals + code.max_stack,
            ops: Vec::with_capacity(expected_ops),
            offsets: Vec::with_capacity(expected_ops),
            ..Body::default()
        },
        marks: vec![Mark { depth: UNKNOWN, op: UNKNOWN, is_handler: false }; code.length + 1],
        at: 0,
        depth: 0,
        swept: 0,
        missed: Vec::new(),
        has_jumps: false,
        return_points: Vec::new(),
        returns: Vec::new(),
    };
    lowering.parameters(method)?;
    lowering.reach(0)?;
    lowering.handlers()?;
    lowering.sweep()?;
    if !lowering.missed.is_empty() {
        lowering.search_missed()?;
        lowering.sweep()?;
    }
    lowering.link()?;
    Ok(lowering.body)
}

impl<'a> Lowering<'a> {
    fn handlers(&mut self) -> Result<(), Damage> {
        let mut table = self.code.tail;
        for _ in 0..table.u16_be()? {
            let row = table;
            let (start, end, target) = (table.u16_be()?, table.u16_be()?, table.u16_be()?);
            let catches = self.pool.optional(&mut table, Pool::class)?;
            if start > end || usize::from(end) > self.code.length || usize::from(target) >= self.code.length {
                return Err(row.damage("an exception handler lies outside its method"));
            }
            self.depth = 0;
            self.push(1)?;
            self.reach(target.into())?;
            self.marks[usize::from(target)].is_handler = true;
            let covers = start.into()..end.into();
            self.body.handlers.push(Handler { covers, target: target.into(), catches });
        }
        Ok(())
    }

    fn sweep(&mut self) -> Result<(), Damage> {
        let mut at = 0;
        while at < self.code.length {
            let (opcode, next) = self.code.instruction(at)?;
            self.swept = next;
            self.marks[at].op = self.body.ops.len() as u32;
            if self.marks[at].depth != UNKNOWN {
                self.lower(at, opcode, next)?;
            }
            at = next;
        }
        self.marks[at].op = self.body.ops.len() as u32;
        Ok(())
    }

    /// Finds the depths that the sweep missed, and forgets its ops.
    fn search_missed(&mut self) -> Result<(), Damage> {
        while let Some(at) = self.missed.pop() {
            op_at(&self.marks, &self.code, at as u32)?;
            let (opcode, next) = self.code.instruction(at)?;
            self.lower(at, opcode, next)?;
        }
        self.body.ops.clear();
        self.body.offsets.clear();
        self.body.operands.clear();
        self.return_points.clear();
        self.returns.clear();
        Ok(())
    }

    #[inline]
    fn lower(&mut self, at: usize, opcode: u8, next: usize) -> Result<(), Damage> {
        let mark = self.marks[at];
        (self.at, self.depth) = (at, mark.depth);
        if mark.is_handler {
            self.emit(Op::Opaque { to: self.code.max_locals });
        }
        if self.instruction(opcode, next)? { self.reach(next) } else { Ok(()) }
    }

    /// Notes that control gets to `target` with the stack as it is now.
    #[inline]
    fn reach(&mut self, target: usize) -> Result<(), Damage> {
        if target >= self.code.length {
            return Err(self.damage("control leaves the method's code"));
        }
        let depth = &mut self.marks[target].depth;
        if *depth == UNKNOWN {
            *depth = self.depth;
            if target < self.swept {
                self.missed.push(target);
            }
        } else if *depth != self.depth {
            return Err(self.damage("two paths meet with stacks of different depths"));
        }
        Ok(())
    }

    fn jump(&mut self, distance: i32) -> Result<u32, Damage> {
        let target = self.at.checked_add_signed(distance as isize).unwrap_or(usize::MAX);
        self.has_jumps = true;
        self.reach(target).map(|()| target as u32)
    }

    /// Turns offsets into op indices. Code that is reached ends in an op, so each target has one.
    fn link(&mut self) -> Result<(), Damage> {
        if !self.returns.is_empty() {
            self.link_subroutines()?;
        }
        let link = |target: &mut u32| op_at(&self.marks, &self.code, *target).map(|op| *target = op);
        if self.has_jumps {
            for op in &mut self.body.ops {
                match op {
                    Op::If { target, .. } | Op::Goto { target } => link(target)?,
                    Op::Switch { cases, default, .. } => {
                        link(default)?;
                        cases.iter_mut().try_for_each(|(_, target)| link(target))?;
                    }
                    _ => {}
                }
            }
        }
        for Handler { covers, target, .. } in &mut self.body.handlers {
            [&mut covers.start, &mut covers.end, target].into_iter().try_for_each(link)?;
        }
        self.body.handlers.retain(|handler| !handler.covers.is_empty());
        Ok(())
    }

    /// A `jsr` pushed its return point as an `int`, so a `ret` is a switch over all of those.
    #[cold]
    fn link_subroutines(&mut self) -> Result<(), Damage> {
        if self.returns.len() * self.return_points.len() > limits::SUBROUTINE_EDGES {
            let limit = limits::SUBROUTINE_EDGES;
            return Err(self.damage(format!("there are more than {limit} pairs of a jsr and a ret")));
        }
        for &index in &self.returns {
            match (&mut self.body.ops[index], self.return_points.last()) {
                (Op::Switch { cases, default, .. }, Some(&last)) => {
                    *cases = self.return_points.iter().map(|&point| (point as i32, point)).collect();
                    *default = last;
                }
                (op, _) => *op = Op::Throw,
            }
        }
        Ok(())
    }

    #[inline]
    fn emit(&mut self, op: Op<'a>) {
        self.body.ops.push(op);
        self.body.offsets.push(self.at as u32);
    }

    /// Takes slots off the stack, and returns the lowest.
    #[inline]
    fn pop(&mut self, slots: u32) -> Result<Register, Damage> {
        self.depth = self.depth.checked_sub(slots).ok_or_else(|| self.damage("the stack underflows"))?;
        Ok(self.code.max_locals + self.depth)
    }

    /// Puts slots on the stack, and returns the lowest.
    #[inline]
    fn push(&mut self, slots: u32) -> Result<Register, Damage> {
        self.depth += slots;
        if self.depth > self.code.max_stack {
            return Err(self.damage("the stack grows past its stated size"));
        }
        Ok(self.code.max_locals + self.depth - slots)
    }

    #[inline]
    fn local(&self, local: u32) -> Result<Register, Damage> {
        if local >= self.code.max_locals {
            return Err(self.damage("a local variable is past their stated number"));
        }
        Ok(local)
    }

    #[cold]
    fn damage(&self, problem: impl Into<String>) -> Damage {
        self.code.cursor(self.at).damage(problem)
    }
}

fn op_at(marks: &[Mark], code: &Code<'_>, offset: u32) -> Result<u32, Damage> {
    match marks[offset as usize].op {
        UNKNOWN => Err(code.cursor(offset as usize).damage("a jump or handler points into an instruction")),
        op => Ok(op),
    }
}
