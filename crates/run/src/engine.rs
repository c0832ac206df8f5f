//! Gives a machine its engine, and adds up what the JIT did.
//!
//! One command may make many machines on many threads, so the totals are those of the process.

use std::sync::{Mutex, OnceLock, PoisonError};

use avrprof_report::engine::{EngineStats, Obstacle, Optimization};
use avrprof_sim::Machine;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::{EnumMessage, VariantArray};

use crate::option_names;

static STATS: Mutex<Option<EngineStats>> = Mutex::new(None);
static OBSTACLE: OnceLock<Obstacle> = OnceLock::new();

option_names! {
    /// What executes the instructions.
    pub enum Engine {
        /// Compile what is hot
        Auto = "auto",
        /// Compile nothing
        Interpreter = "interpreter",
        /// Compile all that can be
        Jit = "jit",
    }
}

/// These options measure avrprof and not the firmware, so only the command line has them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, clap::Args)]
#[command(about = None, long_about = None)]
pub struct JitOptions {
    /// Show on stderr how much ran as compiled code, and why the rest did not
    #[arg(long)]
    pub engine_stats: bool,

    /// Switch off these optimizations of the JIT, to measure what they gain
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = optimization())]
    #[arg(hide_short_help = true)]
    pub engine_without: Vec<Optimization>,
}

fn optimization() -> impl TypedValueParser<Value = Optimization> {
    let describe = |optimization: &Optimization| {
        PossibleValue::new(<&str>::from(optimization)).help(optimization.get_documentation())
    };
    PossibleValuesParser::new(Optimization::VARIANTS.iter().map(describe))
        .try_map(|name| name.parse())
}

impl Engine {
    #[cfg_attr(not(feature = "jit"), expect(unused_variables))]
    pub(crate) fn install(self, options: &JitOptions, machine: &mut Machine) {
        let is_counted = options.engine_stats;
        let collect = move |stats: &EngineStats| {
            if let (Self::Jit, Some(obstacle)) = (self, stats.obstacle) {
                _ = OBSTACLE.set(obstacle);
            }
            if is_counted {
                let mut totals = STATS.lock().unwrap_or_else(PoisonError::into_inner);
                *totals.get_or_insert_default() += stats;
            }
        };
        match self {
            Self::Interpreter => collect(&EngineStats::default()),
            #[cfg(feature = "jit")]
            _ => {
                use avrprof_jit::{Jit, Mode};
                use avrprof_report::engine::Optimizations;
                let mode = if self == Self::Jit { Mode::Eager } else { Mode::Tiered };
                let optimizations = Optimizations::without(&options.engine_without);
                machine.accelerate(Box::new(Jit::new(mode, optimizations, collect)));
            }
            #[cfg(not(feature = "jit"))]
            _ => collect(&EngineStats { obstacle: Some(Obstacle::NotBuilt), ..Default::default() }),
        }
    }
}

/// Returns the totals of the machines that were asked for statistics and have been dropped.
pub fn stats() -> Option<EngineStats> {
    STATS.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Returns what has kept [`Engine::Jit`] from compiling, if anything has.
pub fn obstacle() -> Option<Obstacle> {
    OBSTACLE.get().copied()
}
