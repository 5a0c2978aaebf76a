//! What is kept of an initializer that was slow or failed. The thread is in the VM, so JVMTI and JNI are out of reach, and
//! the functions behind them are called.

use super::{Vm, call_site, field};
use crate::events::{ClassKey, Note};
use crate::{failures, journal, stacks};

/// The stack is as it was at the request, compiled frames included.
///
/// # Safety
/// `thread` is the current `JavaThread*`, and is running in the VM.
pub unsafe fn note(vm: &Vm, class: ClassKey, thread: usize) {
    let Some(stack_of) = vm.stack_of else { return };
    let (mut stack, mut count) = (Vec::with_capacity(stacks::MOST_CALLERS), 0);
    // SAFETY: it writes `count` frames and no more than there is room for. Up to JDK 25 a method id is the address of a
    // `Method*`, which its frame keeps alive.
    unsafe {
        if stack_of(0, thread, 0, stacks::MOST_CALLERS as i32, stack.as_mut_ptr(), &mut count) == 0 {
            stack.set_len(count as usize);
            let frames = stacks::keys(&stack, |frame| {
                (!frame.method.is_null())
                    .then(|| call_site::place(vm, field(frame.method as usize, 0), frame.location as usize))
            });
            let reads_a_field = stack.first().filter(|top| !top.method.is_null()).is_some_and(|top| {
                call_site::reads_a_static(vm, field(top.method as usize, 0), top.location as usize)
            });
            journal::note(Note::Callers { class, frames, reads_a_field });
        }
    }
}

/// # Safety
/// As for [`note`], and the thread is throwing.
pub unsafe fn keep_exception(vm: &Vm, class: ClassKey, thread: usize) {
    const NULL_IF_OUT_OF_MEMORY: i32 = 1;
    if let Some(make_global) = vm.make_global {
        // SAFETY: the collector keeps that field of the thread up to date, as it does a handle.
        failures::keep(class, || unsafe {
            make_global(thread + vm.layout.thread_exception, NULL_IF_OUT_OF_MEMORY)
        });
    }
}
