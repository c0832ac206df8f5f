//! The search, and the plans that it might choose.

use avrprof_isa::CpuVersion;
use avrprof_kernels::karatsuba::Variant;
use avrprof_kernels::karatsuba::search::{TrialError, trial, tune};
use avrprof_sim::part;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::subject;

fn random_plan(random: &mut ChaCha8Rng, bytes: u32) -> String {
    let letters = ('1'..='3').chain('A'..='Z').chain('a'..='z');
    let mut plan: String = letters.filter(|_| random.next_u32().is_multiple_of(3)).collect();
    if bytes >= 6 && random.next_u32() % 12 < bytes {
        let parts = [bytes / 2, bytes.div_ceil(2), bytes.div_ceil(2)];
        plan += &format!("({})", parts.map(|bytes| random_plan(random, bytes)).join(" "));
    }
    plan
}

#[test]
fn any_plan_that_fits_is_right_and_costs_what_the_search_thinks() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut fitted = 0;
    for (round, variant) in Variant::ALL.into_iter().cycle().take(60).enumerate() {
        let part = part::named(["atmega128", "atmega4809", "atxmega128a1u"][round / 20]).unwrap();
        let bytes = 6 + 2 * (random.next_u32() % 12);
        let plan = random_plan(&mut random, bytes);
        let line = format!("{} {} {} 0 0 {plan}", part.core, variant.name(), 8 * bytes);
        let trial = match trial(&line) {
            Err(TrialError::AllocationError(_)) => continue,
            other => other.unwrap(),
        };
        let mut subject = subject(variant, 8 * bytes).on(part);
        subject.kernel.program = trial.asm.finish_for(part.core, &subject.kernel.config.name);
        let found = subject.check(bytes as usize, 40);
        let expected =
            (trial.cost.cycles.into(), trial.cost.bytes.into(), trial.stack_bytes as u64);
        assert_eq!((found.cycles, found.code_bytes, found.stack_bytes), expected, "{line}");
        fitted += 1;
    }
    assert!(fitted >= 30, "only {fitted} plans fit");
}

#[test]
fn the_search_repeats_itself_and_makes_nothing_worse() {
    let wanted = |core, variant, bits| {
        (core, variant, bits) == (CpuVersion::AvrePlus, Variant::BranchFree, 64)
    };
    let table = tune(wanted, 200, 7);
    assert_eq!(table, tune(wanted, 200, 7));
    let line = table.iter().find(|line| line.starts_with("AVRe+ karatsuba 64 ")).unwrap();
    let before = subject(Variant::BranchFree, 64).check(8, 1).cycles;
    assert!(u64::from(trial(line).unwrap().cost.cycles) <= before);
}

#[test]
fn a_bad_plan_is_an_error() {
    for (line, error) in [
        ("", TrialError::Syntax),
        ("AVRrc square 64 0 0 .", TrialError::Syntax),
        ("AVRe+ toom 64 0 0 .", TrialError::Syntax),
        ("AVRe+ square 64 0 0 A(. .", TrialError::Syntax),
        ("AVRe+ square 64 0 0 é", TrialError::Syntax),
        ("AVRe+ square 512 0 0 .", TrialError::Size),
        ("AVRe+ square 48 0 0 .(.(. . .) . .)", TrialError::Size),
    ] {
        assert_eq!(trial(line).err(), Some(error), "{line}");
    }
}
