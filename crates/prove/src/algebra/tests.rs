//! Holds the trusted algebra to plain evaluation.

use std::time::Duration;

use avrprof_check::Operands;
use avrprof_run::Unobserved;

use super::*;
use crate::budget::Budget;
use crate::symbolic::{Op, Symbols, Value};

/// Bytes and bits that random operations make of three bytes, many of them masks and fields.
fn random_values(symbols: &mut Symbols, source: &mut Operands) -> Vec<Value> {
    let mut bytes = Vec::from_iter((0..3).map(|_| symbols.input(0, 0xff, false)));
    let (mut bits, zero) = (vec![Value::ZERO, Value::ONE], Value::ZERO);
    for _ in 0..24 {
        let constant =
            Value::constant([0, 0xff, 0x80, 0x0f, source.pick(256) as u32][source.pick(5)]);
        let mut recent = |all: &[Value]| all[all.len() - 1 - source.pick(all.len().min(6))];
        let (a, b, bit) = (recent(&bytes), recent(&bytes), recent(&bits));
        let (b, place) = (if source.one_in(3) { constant } else { b }, 1 + source.pick(7) as u32);
        let wide = match source.pick(11) {
            0 => symbols.apply(Op::Sum, [a, b, bit]),
            1 => symbols.apply(Op::Difference, [a, b, bit]),
            2 => symbols.apply(Op::Difference, [zero, zero, bit]),
            3 => symbols.apply(Op::Product, [a, b, zero]),
            4 => symbols.apply(Op::Select, [bit, a, b]),
            5 => symbols.apply(Op::Join { width: 1 }, [bit, a, zero]),
            6 => {
                let [low, high] = [(a, place, 8 - place), (b, 0, place)]
                    .map(|it| symbols.field(it.0, it.1, it.2));
                symbols.join(low, 8 - place, high)
            }
            7 => {
                let difference = symbols.apply(Op::Xor, [a, b, zero]);
                let change = symbols.apply(Op::And, [difference, bytes[bytes.len() - 1], zero]);
                symbols.apply(Op::Xor, [a, change, zero])
            }
            way => symbols.apply([Op::And, Op::Or, Op::Xor][way - 8], [a, b, zero]),
        };
        bytes.extend([symbols.field(wide, 8, 8)].into_iter().filter(|high| high.max > 1));
        bytes.push(symbols.field(wide, 0, 8));
        bits.push(match source.pick(4) {
            0 => symbols.apply(Op::IsZero, [a, zero, zero]),
            1 => symbols.field(wide, place, 1),
            _ => symbols.field(wide, 8, 1),
        });
    }
    [bytes, bits].concat()
}

fn value(polynomial: &Polynomial, atoms: &[i64]) -> i64 {
    polynomial
        .with_values(|atom| Some(atoms[atom.index()]))
        .as_constant()
        .unwrap()
        .to_i64()
        .unwrap()
}

#[test]
fn each_polynomial_has_the_value_of_its_node_and_each_range_holds() {
    for seed in 0..6 * u64::from(proptest::test_runner::Config::default().cases) {
        let (mut symbols, mut source) = (Symbols::new(usize::MAX), Operands::new(seed));
        let values = random_values(&mut symbols, &mut source);
        let cone = symbols.graph.cone(values.iter().map(|it| it.id)).unwrap();
        let translation =
            Translation::new(&cone, &Hints::default(), &Budget::new(Duration::MAX, &Unobserved))
                .unwrap();
        let system = &translation.system;
        for _ in 0..24 {
            let (mut nodes, mut atoms) = (vec![0; cone.nodes.len()], vec![0; system.ranges.len()]);
            for (position, ..) in cone.inputs() {
                nodes[position] =
                    [0, 1, 0xff, 0x80, source.pick(256), source.pick(256)][source.pick(6)] as u32;
                atoms[translation.values[position].as_atom().unwrap().index()] =
                    nodes[position].into();
            }
            cone.evaluate(&mut nodes);
            for definition in &system.definitions {
                let sum = value(&definition.sum(), &atoms);
                let high = definition.high.map_or(0, |_| sum >> definition.width);
                atoms[definition.low.index()] = sum - (high << definition.width);
                definition.high.iter().for_each(|atom| atoms[atom.index()] = high);
            }
            assert!(
                atoms
                    .iter()
                    .zip(&system.ranges)
                    .all(|(atom, (min, max))| (min..=max).contains(&atom)),
                "{seed}"
            );
            let polynomials = translation.values.iter().map(|it| value(it, &atoms));
            assert!(polynomials.eq(nodes.iter().map(|&node| i64::from(node))), "{seed}");
            assert!(
                values
                    .iter()
                    .all(|it| (it.min..=it.max).contains(&nodes[cone.position(it.id).unwrap()])),
                "{seed}"
            );
        }
    }
}

#[test]
fn a_polynomial_is_below_one_only_if_it_is_at_every_point() {
    let (mut accepted, mut source) = (0, Operands::new(0));
    for _ in 0..2000 {
        let mut system = System::default();
        let atoms = [(0, 1), (0, 3), (1, 4), (0, 2)].map(|range| system.input(range));
        let mut term = |_| {
            let monomial = (0..1 + source.pick(3)).map(|_| atoms[source.pick(4)]).collect();
            (monomial, Dyadic::from(source.pick(9) as i64 - 4))
        };
        let polynomial: Polynomial = (0..5).map(&mut term).collect();
        let points = (0..96).map(|at| [at % 2, at / 2 % 4, 1 + at / 8 % 4, at / 32]);
        let greatest = points.map(|point| value(&polynomial, &point)).max().unwrap();
        let range = |atom| system.range(atom);
        assert!(!is_below_one(&(&polynomial - &(greatest - 1).into()), &range), "{polynomial:?}");
        accepted += u32::from(is_below_one(&(&polynomial - &greatest.into()), &range));
    }
    assert!(accepted > 1500, "{accepted}");
}

#[test]
fn the_checker_refuses_each_kind_of_false_step() {
    let mut system = System::default();
    let [x, y] = [(0, 255); 2].map(|range| system.input(range));
    let sum = &Polynomial::from(x) + &y.into();
    let carry = Polynomial::from(system.define(&sum, (0, 255), Some((8, 1)), 0).high.unwrap());
    let hypotheses = [Hypothesis::NotNegative(&Polynomial::from(255) - &sum)];
    let step = |fact, numerator: i64| Step { fact, multiplier: Dyadic::new(numerator, -8).into() };
    let (defined, assumed) = (Fact::Definition(0), Fact::Hypothesis(0));
    let holds = |hypotheses, goal: &Polynomial, steps: &[Step]| {
        Checker::new(&system, hypotheses).is_at_most_zero(goal, &Derivation::Sum(steps.to_vec()))
    };
    let right = [step(defined, 1), step(assumed, 1)];
    assert!(holds(&hypotheses, &carry, &right));
    assert!(!holds(&[], &carry, &right), "the hypothesis is needed");
    assert!(!holds(&hypotheses, &carry, &right[..1]));
    assert!(!holds(&hypotheses, &carry, &[step(Fact::Lemma(0), 1)]), "there is no such lemma");
    assert!(
        !holds(&hypotheses, &(&Polynomial::from(255) - &sum), &[step(assumed, -256)]),
        "it is no equation"
    );
    assert!(
        !holds(&hypotheses, &Polynomial::from(x).shifted(-8), &[]),
        "below 1 says nothing of a fraction"
    );

    let (checker, base) = (Checker::new(&system, &hypotheses), Modulus::Constant(256.into()));
    let low = Polynomial::from(system.definitions[0].low);
    assert!(checker.is_multiple(&(&low - &sum), &base, &[step(defined, 256)]));
    assert!(!checker.is_multiple(
        &(&low - &sum),
        &Modulus::Constant(512.into()),
        &[step(defined, 256)]
    ));
    assert!(!checker.is_multiple(&(&sum - &255.into()), &base, &[step(assumed, 256)]));
    let by_cases =
        |bit| Derivation::Cases(bit, [Vec::new(), Vec::new()].map(Derivation::Sum).into());
    assert!(
        !checker.is_at_most_zero(&(&Polynomial::from(x) - &1.into()), &by_cases(x)),
        "a byte has more values"
    );
}
