//! Loads or builds the cases' code, once for all the cases that share it.

use std::collections::{HashMap, HashSet};

use avrprof_image::Image;
use avrprof_run::input::Input;
use avrprof_run::{Error, MachineOptions};
use rayon::prelude::*;

use crate::case::{Case, Subject};

/// All that decides an image.
#[derive(PartialEq, Eq, Hash)]
struct Recipe<'a> {
    input: &'a Input,
    machine: &'a MachineOptions,
    called: Vec<String>,
}

impl<'a> Recipe<'a> {
    fn of(case: &'a Case) -> Self {
        let called = match case.subject() {
            Subject::Call(function) | Subject::Bound(Some(function)) if case.input.is_source() => {
                case.call.called(function, &case.args)
            }
            _ => Vec::new(),
        };
        Self { input: &case.input, machine: &case.machine, called }
    }
}

/// The image of each of `cases`, in their order.
pub(crate) fn load(cases: &[&Case]) -> Vec<Result<Image, Error>> {
    let recipes: Vec<_> = cases.iter().map(|case| Recipe::of(case)).collect();
    let distinct: HashSet<_> = recipes.iter().collect();
    let images: HashMap<_, _> = distinct
        .into_par_iter()
        .map(|recipe| (recipe, recipe.input.load(recipe.machine, &recipe.called)))
        .collect();
    recipes.iter().map(|recipe| images[recipe].clone()).collect()
}
