//! Redirects x86-64 functions to wrappers that can still call them.
//!
//! A function's first five bytes become a jump to its slot in a page nearby. The slot holds a far
//! jump to the wrapper, then the displaced instructions and a jump back: the original function.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, ptr};

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind};

const JUMP_SIZE: usize = 5;
const FAR_JUMP: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];
const ORIGINAL_AT: usize = 16;
const SLOT_SIZE: usize = 64;
const PAGE_SIZE: usize = 4096;

/// One function to redirect.
pub struct Detour<'a> {
    pub name: &'static str,
    /// The whole function, where it is loaded.
    pub code: &'a [u8],
    pub wrapper: usize,
    /// Receives the address at which the wrapper can call the function.
    pub original: &'a AtomicUsize,
}

/// Redirects all of the functions or, with the reason, none.
///
/// # Safety
/// No thread may be running them, and each wrapper must have its function's signature.
pub unsafe fn install(detours: Vec<Detour<'_>>) -> Result<(), String> {
    let starts = || detours.iter().map(|detour| detour.code.as_ptr() as usize);
    let (Some(lowest), Some(highest)) = (starts().min(), starts().max()) else { return Ok(()) };
    let page = map_near(lowest).ok_or("there is no free memory within 1 GiB of the JVM's code")?;
    let mut slots = Vec::new();
    let mut patches = Vec::new();
    for (detour, start) in detours.iter().zip(starts()) {
        let slot = page + slots.len();
        let unfit = |why| format!("{} cannot be wrapped: {why}", detour.name);
        slots.extend(FAR_JUMP.into_iter().chain(detour.wrapper.to_le_bytes()));
        slots.resize(slot - page + ORIGINAL_AT, 0xcc);
        slots.extend(relocate(detour.code, start, slot + ORIGINAL_AT).map_err(unfit)?);
        slots.resize(slot - page + SLOT_SIZE, 0xcc);
        patches.push((start, jump(start, slot).map_err(unfit)?, detour.original, slot + ORIGINAL_AT));
    }
    assert!(slots.len() <= PAGE_SIZE);

    let (text, text_size) = (lowest & !(PAGE_SIZE - 1), highest + JUMP_SIZE - (lowest & !(PAGE_SIZE - 1)));
    let executable = libc::PROT_READ | libc::PROT_EXEC;
    // SAFETY: the page is ours and the slots fit it. The range from `text` lies between functions of
    // one library, stays executable throughout, and by the caller's promise the patched bytes are idle.
    unsafe {
        ptr::copy_nonoverlapping(slots.as_ptr(), page as *mut u8, slots.len());
        protect(page, PAGE_SIZE, executable)?;
        protect(text, text_size, executable | libc::PROT_WRITE)?;
        for (start, jump, original, address) in patches {
            original.store(address, Ordering::Release);
            ptr::write(start as *mut [u8; JUMP_SIZE], jump);
        }
        // The wrappers are in place and work whether or not this succeeds.
        let _ = protect(text, text_size, executable);
    }
    Ok(())
}

/// Whether a function's first instructions can be moved.
pub fn fits(code: &[u8]) -> bool {
    relocate(code, code.as_ptr() as usize, code.as_ptr() as usize).is_ok()
}

/// Whether `caller` has a direct call or jump to `callee`.
pub fn calls(caller: &[u8], callee: &[u8]) -> bool {
    branch_targets(caller, caller.as_ptr() as usize).any(|target| target == callee.as_ptr() as usize)
}

fn branch_targets(code: &[u8], start: usize) -> impl Iterator<Item = usize> {
    Decoder::with_ip(64, code, start as u64, DecoderOptions::NONE)
        .into_iter()
        .filter(|instruction| instruction.op0_kind() == OpKind::NearBranch64)
        .map(|instruction| instruction.near_branch64() as usize)
}

/// The instructions that a jump at `from` displaces, rewritten to run at `to` and then jump back.
fn relocate(code: &[u8], from: usize, to: usize) -> Result<Vec<u8>, &'static str> {
    let mut decoder = Decoder::with_ip(64, code, from as u64, DecoderOptions::NONE);
    let mut moved = Vec::new();
    while moved.len() < JUMP_SIZE {
        let (offset, instruction) = (moved.len(), decoder.decode());
        if instruction.is_invalid() {
            return Err("its first instructions cannot be decoded");
        }
        if leaves(&instruction) {
            return Err("it branches at once, as it would if another tool had wrapped it");
        }
        moved.extend(&code[offset..decoder.position()]);
        if instruction.is_ip_rel_memory_operand() {
            let field = offset + decoder.get_constant_offsets(&instruction).displacement_offset();
            let distance = distance(to + moved.len(), instruction.ip_rel_memory_address() as usize)?;
            moved[field..field + distance.len()].copy_from_slice(&distance);
        }
    }
    if branch_targets(code, from).any(|target| from < target && target < from + moved.len()) {
        return Err("it jumps back into its first instructions");
    }
    moved.extend(jump(to + moved.len(), from + moved.len())?);
    Ok(moved)
}

fn leaves(instruction: &Instruction) -> bool {
    instruction.op0_kind() == OpKind::NearBranch64
        || matches!(instruction.mnemonic(), Mnemonic::Jmp | Mnemonic::Call | Mnemonic::Ret | Mnemonic::Int3)
}

fn jump(from: usize, to: usize) -> Result<[u8; JUMP_SIZE], &'static str> {
    let [a, b, c, d] = distance(from + JUMP_SIZE, to)?;
    Ok([0xe9, a, b, c, d])
}

fn distance(from: usize, to: usize) -> Result<[u8; 4], &'static str> {
    i32::try_from(to.wrapping_sub(from) as isize)
        .map(i32::to_le_bytes)
        .map_err(|_| "it is out of a jump's reach")
}

/// Maps a writable page within reach of a 32-bit jump from `address`.
fn map_near(address: usize) -> Option<usize> {
    const STRIDE: usize = 16 << 20;
    let base = address & !(PAGE_SIZE - 1);
    (1..64).flat_map(|step| [base.wrapping_sub(step * STRIDE), base + step * STRIDE]).find(|&wanted| {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: without MAP_FIXED the address is a hint, and nothing is replaced. Only the page
        // that was just mapped is unmapped.
        unsafe {
            let page =
                libc::mmap(wanted as *mut _, PAGE_SIZE, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            if page != libc::MAP_FAILED && page as usize != wanted {
                libc::munmap(page, PAGE_SIZE);
            }
            page as usize == wanted
        }
    })
}

unsafe fn protect(start: usize, size: usize, protection: i32) -> Result<(), String> {
    // SAFETY: the caller vouches for the range.
    match unsafe { libc::mprotect(start as *mut _, size, protection) } {
        0 => Ok(()),
        _ => Err(format!("the system does not allow code to be changed: {}", io::Error::last_os_error())),
    }
}

#[cfg(test)]
mod tests {
    use super::relocate;

    #[test]
    fn whole_instructions_move_and_jump_back() {
        // push rbp; mov rbp, rsp; push r15; ret
        let moved = relocate(&[0x55, 0x48, 0x89, 0xe5, 0x41, 0x57, 0xc3], 0x2000, 0x1000).unwrap();
        assert_eq!(moved, [0x55, 0x48, 0x89, 0xe5, 0x41, 0x57, 0xe9, 0xfb, 0x0f, 0, 0]);
    }

    #[test]
    fn a_relative_operand_keeps_its_target() {
        // push rbp; cmp byte [rip + 0x10], 7
        let moved = relocate(&[0x55, 0x80, 0x3d, 0x10, 0, 0, 0, 7], 0x2000, 0x1000).unwrap();
        assert_eq!(moved[..8], [0x55, 0x80, 0x3d, 0x10, 0x10, 0, 0, 7]);
    }

    #[test]
    fn what_cannot_move_is_refused() {
        let refusal = |code: &[u8], to| relocate(code, 0x2000, to).unwrap_err();
        assert!(refusal(&[0xe9, 0, 0, 0, 0], 0x1000).contains("branches"));
        assert!(refusal(&[0x55, 0x48], 0x1000).contains("decoded"));
        assert!(refusal(&[0x55, 0x90, 0x90, 0x90, 0x90, 0xeb, 0xfa], 0x1000).contains("jumps back"));
        assert!(refusal(&[0x90; 5], 1 << 40).contains("reach"));
    }
}
