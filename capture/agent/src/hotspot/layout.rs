//! Where this JVM keeps the fields that the agent reads.

use std::borrow::Cow;

use super::field;
use crate::events::ThreadKey;
use crate::vm_structs::VmStructs;

/// Offsets in bytes, named after structure and field, unless said otherwise.
pub struct Layout {
    pub klass_name: usize,
    pub klass_super: usize,
    pub klass_access_flags: usize,
    pub klass_interfaces: usize,
    pub klass_methods: usize,
    pub klass_init_state: usize,
    pub klass_init_thread: usize,
    /// The value of `klass_init_state` from which a class is linked.
    pub linked_state: u8,
    pub method_access_flags: usize,
    pub method_const: usize,
    pub const_method_pool: usize,
    pub const_method_name_index: usize,
    pub const_method_code_size: usize,
    pub const_method_code: usize,
    pub pool_holder: usize,
    pub pool_source_file_index: usize,
    pub pool_entries: usize,
    pub thread_last_sp: usize,
    pub thread_last_fp: usize,
    pub thread_last_pc: usize,
    /// The address of the pointer to the interpreter's `StubQueue`.
    pub interpreter: usize,
    pub queue_buffer: usize,
    pub queue_limit: usize,
    /// The addresses of the JVM's well-known symbols are in this array.
    pub vm_symbols: usize,
    pub vm_symbol_count: usize,
    pub thread_exception: usize,
    thread_os_thread: usize,
    os_thread_id: usize,
    symbol_length: usize,
    symbol_body: usize,
    array_length: usize,
    array_data: usize,
}

impl Layout {
    pub fn read(structs: &VmStructs) -> Result<Self, String> {
        // The slots that `call_site` reads are not exported, but their neighbour is.
        if structs.constant("frame::interpreter_frame_last_sp_offset")? != -2 {
            return Err("its interpreter frames have an unknown layout".into());
        }
        let anchor = structs.field("JavaThread", "_anchor")?;
        Ok(Self {
            klass_name: structs.field("Klass", "_name")?,
            klass_super: structs.field("Klass", "_super")?,
            klass_access_flags: structs.field("Klass", "_access_flags")?,
            klass_interfaces: structs.field("InstanceKlass", "_local_interfaces")?,
            klass_methods: structs.field("InstanceKlass", "_methods")?,
            klass_init_state: structs.field("InstanceKlass", "_init_state")?,
            klass_init_thread: structs.field("InstanceKlass", "_init_thread")?,
            linked_state: structs.constant("InstanceKlass::linked")? as u8,
            method_access_flags: structs.field("Method", "_access_flags")?,
            method_const: structs.field("Method", "_constMethod")?,
            const_method_pool: structs.field("ConstMethod", "_constants")?,
            const_method_name_index: structs.field("ConstMethod", "_name_index")?,
            const_method_code_size: structs.field("ConstMethod", "_code_size")?,
            const_method_code: structs.size("ConstMethod")?,
            pool_holder: structs.field("ConstantPool", "_pool_holder")?,
            pool_source_file_index: structs.field("ConstantPool", "_source_file_name_index")?,
            pool_entries: structs.size("ConstantPool")?,
            thread_last_sp: anchor + structs.field("JavaFrameAnchor", "_last_Java_sp")?,
            thread_last_fp: anchor + structs.field("JavaFrameAnchor", "_last_Java_fp")?,
            thread_last_pc: anchor + structs.field("JavaFrameAnchor", "_last_Java_pc")?,
            interpreter: structs.field("AbstractInterpreter", "_code")?,
            queue_buffer: structs.field("StubQueue", "_stub_buffer")?,
            queue_limit: structs.field("StubQueue", "_buffer_limit")?,
            vm_symbols: structs.field("Symbol", "_vm_symbols[0]")?,
            vm_symbol_count: structs.constant("vmSymbols::SID_LIMIT")? as usize,
            thread_exception: structs.field("ThreadShadow", "_pending_exception")?,
            thread_os_thread: structs
                .field("JavaThread", "_osthread")
                .or_else(|_| structs.field("Thread", "_osthread"))?,
            os_thread_id: structs.field("OSThread", "_thread_id")?,
            symbol_length: structs.field("Symbol", "_length")?,
            symbol_body: structs.field("Symbol", "_body")?,
            array_length: structs.field("Array<Klass*>", "_length")?,
            array_data: structs.field("Array<Klass*>", "_data[0]")?,
        })
    }

    /// # Safety
    /// `symbol` is a `Symbol*` that outlives the result.
    pub unsafe fn symbol<'a>(&self, symbol: usize) -> Cow<'a, str> {
        // SAFETY: by the caller's promise.
        decode(unsafe {
            let length: u16 = field(symbol, self.symbol_length);
            std::slice::from_raw_parts((symbol + self.symbol_body) as *const u8, length.into())
        })
    }

    /// # Safety
    /// `array` is null, or an `Array<T*>*` that outlives the result.
    pub unsafe fn pointers<'a>(&self, array: usize) -> &'a [usize] {
        if array == 0 {
            return &[];
        }
        // SAFETY: by the caller's promise.
        unsafe {
            let length: i32 = field(array, self.array_length);
            std::slice::from_raw_parts((array + self.array_data) as *const usize, length as usize)
        }
    }

    /// # Safety
    /// `thread` is a live `JavaThread*`.
    pub unsafe fn is_throwing(&self, thread: usize) -> bool {
        // SAFETY: by the caller's promise.
        unsafe { field::<usize>(thread, self.thread_exception) != 0 }
    }

    /// # Safety
    /// `thread` is a live `JavaThread*` that has been started.
    pub unsafe fn thread_key(&self, thread: usize) -> ThreadKey {
        // SAFETY: by the caller's promise.
        unsafe { field(field(thread, self.thread_os_thread), self.os_thread_id) }
    }
}

/// Decodes the JVM's modified UTF-8.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    cesu8::from_java_cesu8(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes))
}
