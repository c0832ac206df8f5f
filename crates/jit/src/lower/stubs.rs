//! Defines how compiled code is called, and the two stubs that lead into it and out of it.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_codegen::isa::CallConv;

use crate::layout::Layout;

/// Every function takes the machine's state, the shared block and the program counter.
const ARGUMENTS: usize = 3;

pub fn signature(convention: CallConv) -> Signature {
    Signature { params: vec![AbiParam::new(I64); ARGUMENTS], ..Signature::new(convention) }
}

/// Starts `function` with a block that receives its arguments.
pub fn begin(
    function: &mut Function,
    convention: CallConv,
) -> (FuncCursor<'_>, [Value; ARGUMENTS]) {
    function.signature = signature(convention);
    let entry = function.dfg.make_block();
    let arguments = std::array::from_fn(|_| function.dfg.append_block_param(entry, I64));
    let mut cursor = FuncCursor::new(function);
    cursor.insert_block(entry);
    (cursor, arguments)
}

/// Every access is in bounds, by its guard or by its constant offset.
pub fn in_bounds() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

/// Looks up the host code for `pc`, which may lie outside the program.
pub(super) fn code(cursor: &mut FuncCursor<'_>, layout: Layout, shared: Value, pc: Value) -> Value {
    let exit_stub = cursor.ins().iconst(I64, i64::from(layout.program_words));
    let index = cursor.ins().umin(pc, exit_stub);
    let offset = cursor.ins().ishl_imm_u(index, 3);
    let entry = cursor.ins().iadd(shared, offset);
    cursor.ins().load(I64, in_bounds(), entry, Layout::offset(Layout::DISPATCH))
}

/// Builds the function that Rust calls, in the host's own `convention`. It calls the first trace,
/// and returns when a trace has gone to the exit stub.
pub fn entry_stub(layout: Layout, convention: CallConv, function: &mut Function) {
    let (mut cursor, arguments @ [_, shared, pc]) = begin(function, convention);
    let code = code(&mut cursor, layout, shared, pc);
    let trace = cursor.func.import_signature(signature(CallConv::Tail));
    cursor.ins().call_indirect(trace, code, &arguments);
    cursor.ins().return_(&[]);
}

/// Builds the function that stands in the dispatch table for every address without a trace.
pub fn exit_stub(function: &mut Function) {
    let (mut cursor, [_, shared, pc]) = begin(function, CallConv::Tail);
    cursor.ins().store(in_bounds(), pc, shared, Layout::offset(Layout::PC));
    cursor.ins().return_(&[]);
}
