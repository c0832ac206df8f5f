//! `avrprof gate`

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use avrprof_check::DEFAULT_MAX_CYCLES;
use avrprof_gate::{Config, Gate, Policy, Watch};
use avrprof_render::gate;
use avrprof_report::gate::Verdict;
use avrprof_run::engine::{Engine, JitOptions};
use avrprof_run::units;
use clap::Args;

use super::shared::{Error, Output, Progress, Status, files, interrupted, output};

/// Fail when code has become slower, deeper, larger or wrong
///
/// Measures the cases of avrprof.toml, and compares them with the baseline beside it. The exit
/// status is 1 if a case fails, and 2 if the baseline is missing or stale.
#[derive(Args)]
#[command(mut_arg("format", output::among(gate::FORMATS)), after_long_help = EXAMPLES)]
pub struct Arguments {
    /// Only the cases whose names contain this, or match it if it has a `*`
    filter: Option<String>,

    /// Make the measured figures the baseline, if every case runs and passes its checks
    #[arg(long)]
    update: bool,

    /// Fail on any change, an improvement too
    #[arg(long, conflicts_with = "update")]
    exact: bool,

    /// The cases [default: avrprof.toml, here or in the nearest folder above]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Fail a call, or a program, that is still running after N cycles
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_CYCLES, value_parser = units::count)]
    max_cycles: u64,

    /// What executes the code of every case; reports are the same with each
    #[arg(long)]
    engine: Option<Engine>,

    #[command(flatten)]
    jit: JitOptions,

    #[command(flatten)]
    output: Output,
}

const EXAMPLES: &str = r#"Examples:
  avrprof gate --update
  avrprof gate
  avrprof gate mul160 --exact
  avrprof gate --format markdown >> "$GITHUB_STEP_SUMMARY""#;

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let Arguments { filter, update, exact, config, max_cycles, engine, jit, output } = arguments;
    let config = Config::read(&config.unwrap_or_else(nearest_config))?;
    let policy = match (update, exact) {
        (true, _) => Policy::Update,
        (_, true) => Policy::Exact,
        _ => Policy::Limits,
    };
    let gate =
        Gate { config: &config, filter: filter.as_deref(), policy, max_cycles, engine, jit: &jit };
    let cases = gate.cases()?;
    let baseline_path = config.baseline_path();
    let destination = output.open(gate::FORMATS, config.paths()?)?;

    // Two updates at once take turns, so that neither loses the other's cases.
    let _turn = update.then(|| File::open(config.path()).inspect(|file| _ = file.lock()));
    if update {
        files::check_writable(&baseline_path)?;
    }
    let counter = CaseCounter {
        done: AtomicU64::new(0),
        progress: Progress::new("cases", Some(cases.len() as u64)),
    };
    let (report, baseline) = gate.run(&counter)?;
    drop(counter);
    if let Some(baseline) = baseline {
        let text = gate::baseline(&baseline);
        avrprof_gate::baseline::check_size(&baseline_path, &text)?;
        files::write_atomically(&baseline_path, text.as_bytes())?;
    }

    destination.write(&gate::render(&report, destination.layout()).map_err(Error::new)?)?;
    if !destination.is_on_screen() {
        _ = anstream::stderr().write_all(gate::brief(&report).as_bytes());
    }
    Ok(match report.passed {
        true => Status::Success,
        _ if report.cases.iter().any(|case| case.verdict == Verdict::Interrupted) => {
            Status::Interrupted
        }
        _ => Status::CheckFailed,
    })
}

fn nearest_config() -> PathBuf {
    let depth = std::env::current_dir().map_or(1, |here| here.ancestors().count());
    let at = |up| PathBuf::from_iter(std::iter::repeat_n("..", up)).join(Config::DEFAULT_NAME);
    (0..depth).map(at).find(|path| path.exists()).unwrap_or_else(|| at(0))
}

struct CaseCounter {
    done: AtomicU64,
    progress: Progress,
}

impl Watch for CaseCounter {
    fn case_done(&self) {
        self.progress.update(self.done.fetch_add(1, Ordering::Relaxed) + 1);
    }

    fn interrupted(&self) -> bool {
        self.progress.update(self.done.load(Ordering::Relaxed));
        interrupted()
    }
}
