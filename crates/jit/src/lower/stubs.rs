//! The two functions between the runtime and the traces.

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Function, InstBuilder, Value};
use cranelift_codegen::isa::CallConv;

use super::values::in_bounds;
use super::{begin, signature};
use crate::layout::Layout;

/// The host code for `pc`, which may lie outside the program.
pub(super) fn code(cursor: &mut FuncCursor<'_>, layout: Layout, shared: Value, pc: Value) -> Value {
    let way_out = cursor.ins().iconst(I64, i64::from(layout.program_words));
    let index = cursor.ins().umin(pc, way_out);
    let offset = cursor.ins().ishl_imm_u(index, 3);
    let entry = cursor.ins().iadd(shared, offset);
    cursor.ins().load(I64, in_bounds(), entry, Layout::offset(Layout::ENTRIES))
}

/// Called from Rust, in the host's own `convention`. Runs traces until one takes the way out.
pub fn way_in(layout: Layout, convention: CallConv, function: &mut Function) {
    let (mut cursor, arguments @ [_, shared, pc]) = begin(function, convention);
    let code = code(&mut cursor, layout, shared, pc);
    let trace = cursor.func.import_signature(signature(CallConv::Tail));
    cursor.ins().call_indirect(trace, code, &arguments);
    cursor.ins().return_(&[]);
}

/// Stands in the table for every address that has no trace.
pub fn way_out(function: &mut Function) {
    let (mut cursor, [_, shared, pc]) = begin(function, CallConv::Tail);
    cursor.ins().store(in_bounds(), pc, shared, Layout::offset(Layout::PC));
    cursor.ins().return_(&[]);
}
