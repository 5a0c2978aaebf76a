//! Finds the Java code that asked for a class, from the interpreter's frames (`frame_x86.hpp`).

use std::borrow::Cow;
use std::ops::Range;

use super::classes::without_address;
use super::{Vm, field};
use crate::rewrite::operands::GETSTATIC;
use crate::stacks::Place;

const WORD: usize = size_of::<usize>();
const METHOD_BELOW_FP: usize = 3 * WORD;
const BYTECODE_BELOW_FP: usize = 8 * WORD;
const ACC_NATIVE: u16 = 0x0100;

/// Code that initializes classes on behalf of its caller.
const GO_BETWEENS: [&str; 4] =
    ["java/lang/invoke/", "java/lang/reflect/", "jdk/internal/reflect/", "jdk/internal/misc/Unsafe"];

/// The frame pointer of an interpreted frame of the current thread.
#[derive(Clone, Copy)]
struct Frame(usize);

/// The site as `a.b.C.method(C.java:12)`. There is none if the caller is compiled, or is the JVM.
///
/// # Safety
/// `thread` is the current `JavaThread*`, and is running in the VM.
pub unsafe fn find(vm: &Vm, thread: usize) -> Option<String> {
    let layout = &vm.layout;
    // SAFETY: a thread in the VM has left its last Java frame in its anchor, and a frame is read only
    // once its return address is known to be in the interpreter.
    unsafe {
        let (sp, queue): (usize, usize) =
            (field(thread, layout.thread_last_sp), field(layout.interpreter, 0));
        if sp == 0 || queue == 0 {
            return None;
        }
        let start: usize = field(queue, layout.queue_buffer);
        let interpreter = start..start + field::<i32>(queue, layout.queue_limit) as usize;
        let pc = match field(thread, layout.thread_last_pc) {
            0 => field(sp - WORD, 0),
            pc => pc,
        };
        let fp: usize = field(thread, layout.thread_last_fp);
        let top = (interpreter.contains(&pc) && fp >= sp).then_some(Frame(fp))?;
        let mut frames = std::iter::successors(Some(top), |frame| frame.caller(&interpreter));
        let caller = is_native(vm, top.method()).then(|| frames.find(|frame| !frame.is_go_between(vm)));
        Some(caller.flatten().unwrap_or(top).describe(vm))
    }
}

/// Each method needs the frame to be on the current thread's stack, which keeps its class alive.
impl Frame {
    unsafe fn caller(self, interpreter: &Range<usize>) -> Option<Self> {
        // SAFETY: a frame pointer points at the saved frame pointer, with the return address above.
        let (fp, pc) = unsafe { (field(self.0, 0), field(self.0, WORD)) };
        (interpreter.contains(&pc) && fp > self.0).then_some(Self(fp))
    }

    unsafe fn method(self) -> usize {
        // SAFETY: every interpreted frame has this slot.
        unsafe { field(self.0 - METHOD_BELOW_FP, 0) }
    }

    unsafe fn is_go_between(self, vm: &Vm) -> bool {
        // SAFETY: the frame is live.
        let class = unsafe { class_name(vm, self.method()) };
        class == "java/lang/Class" || GO_BETWEENS.iter().any(|prefix| class.starts_with(prefix))
    }

    unsafe fn describe(self, vm: &Vm) -> String {
        // SAFETY: the frame is live, and every interpreted one has this slot.
        unsafe {
            let code = field::<usize>(self.method(), vm.layout.method_const) + vm.layout.const_method_code;
            place(vm, self.method(), field::<usize>(self.0 - BYTECODE_BELOW_FP, 0).wrapping_sub(code))
                .to_string()
        }
    }
}

unsafe fn is_native(vm: &Vm, method: usize) -> bool {
    // SAFETY: the method is alive.
    unsafe { field::<u16>(method, vm.layout.method_access_flags) & ACC_NATIVE != 0 }
}

unsafe fn class_name<'a>(vm: &Vm, method: usize) -> Cow<'a, str> {
    let layout = &vm.layout;
    // SAFETY: the method, its constant pool and its class are alive.
    unsafe {
        let pool = field(field(method, layout.method_const), layout.const_method_pool);
        layout.symbol(field(field(pool, layout.pool_holder), layout.klass_name))
    }
}

/// Whether the instruction at a position is `getstatic`, which HotSpot never rewrites.
///
/// # Safety
/// `method` is a live `Method*`.
pub unsafe fn reads_a_static(vm: &Vm, method: usize, position: usize) -> bool {
    // SAFETY: the byte is read only if it lies in the method's code.
    unsafe {
        let code: usize = field(method, vm.layout.method_const);
        position < field::<u16>(code, vm.layout.const_method_code_size).into()
            && field::<u8>(code, vm.layout.const_method_code + position) == GETSTATIC
    }
}

/// # Safety
/// `method` is a live `Method*`.
pub unsafe fn place(vm: &Vm, method: usize, position: usize) -> Place {
    let layout = &vm.layout;
    // SAFETY: the indexes are the JVM's own for symbols in this pool, and the line is asked only
    // for a position inside the method.
    unsafe {
        let code: usize = field(method, layout.method_const);
        let pool: usize = field(code, layout.const_method_pool);
        let text = |index: u16| {
            layout.symbol(field(pool, layout.pool_entries + usize::from(index) * WORD)).into_owned()
        };
        let in_code = position < field::<u16>(code, layout.const_method_code_size).into();
        Place {
            class: without_address(&class_name(vm, method)).into(),
            method: text(field(code, layout.const_method_name_index)),
            file: Some(field(pool, layout.pool_source_file_index)).filter(|&index| index != 0).map(text),
            line: in_code
                .then(|| (vm.line_of)(method, position as i32))
                .and_then(|line| line.try_into().ok()),
            native: is_native(vm, method),
        }
    }
}
