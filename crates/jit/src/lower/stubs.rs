//! The two functions between the runtime and the traces.

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Function, InstBuilder, Value};
use cranelift_codegen::isa::CallConv;

use super::values::in_bounds;
use super::{begin, signature};
use crate::layout::Layout;

/// The address of the table's entry for `pc`, which may lie outside the program.
pub(super) fn entry(cursor: &mut FuncCursor<'_>, layout: Layout, pc: Value) -> Value {
    let way_out = cursor.ins().iconst(I64, i64::from(layout.program_words));
    let index = cursor.ins().umin(pc, way_out);
    let offset = cursor.ins().ishl_imm_u(index, 3);
    cursor.ins().iadd_imm_u(offset, layout.address(Layout::ENTRIES))
}

/// Called from Rust, in the host's own `convention`. Runs traces until one takes the way out.
pub fn way_in(layout: Layout, convention: CallConv, function: &mut Function) {
    let (mut cursor, arguments @ [.., pc]) = begin(function, convention);
    let entry = entry(&mut cursor, layout, pc);
    let code = cursor.ins().load(I64, in_bounds(), entry, 0);
    let trace = cursor.func.import_signature(signature(CallConv::Tail));
    cursor.ins().call_indirect(trace, code, &arguments);
    cursor.ins().return_(&[]);
}

/// Stands in the table for every address that has no trace.
pub fn way_out(layout: Layout, function: &mut Function) {
    let (mut cursor, [_, budget, log, pc]) = begin(function, CallConv::Tail);
    for (index, value) in [(Layout::PC, pc), (Layout::BUDGET, budget), (Layout::LOG_END, log)] {
        let address = cursor.ins().iconst(I64, layout.address(index));
        cursor.ins().store(in_bounds(), value, address, 0);
    }
    cursor.ins().return_(&[]);
}
