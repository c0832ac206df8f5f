//! Who called whom: edges, the call tree and the deepest stack.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Name;

/// The calls from one function to another. A tail call is a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Edge {
    /// The function that called.
    #[schemars(with = "String")]
    pub caller: Name,
    /// The function that it called.
    #[schemars(with = "String")]
    pub callee: Name,
    /// The calling instruction; of several, the one that ran most often.
    pub address: u32,
    /// How many calls.
    pub calls: u64,
    /// The callee's cycles in those calls, its own callees included. Recursion counts once.
    pub cycles: u64,
}

/// Cycles by chain of calls. A recursive call is folded into the node of its outermost call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CallTree {
    /// Each node comes after its parent. Interrupt handlers are roots of their own.
    pub nodes: Vec<CallNode>,
    /// Whether there were too many chains. Those left out count in their callers' `self_cycles`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// A function, as reached by one chain of calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CallNode {
    /// The function's name.
    #[schemars(with = "String")]
    pub function: Name,
    /// The index of the caller's node; none for a root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<u32>,
    /// How many calls came this way.
    pub calls: u64,
    /// `total_cycles` less those of the node's children.
    pub self_cycles: u64,
    /// The cycles of those calls, callees included.
    pub total_cycles: u64,
}

/// One call in the chain that used the most stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StackFrame {
    /// The function's name.
    #[schemars(with = "String")]
    pub function: Name,
    /// The stack that this call held, with the return address that it pushed for the next.
    pub bytes: u32,
}
