//! Guesses what a mistyped name was meant to be.

const SUGGESTIONS: usize = 3;

/// The help for a user who typed `typed`, if one of `names` is near it.
pub fn did_you_mean<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    near_names(typed, names).first().map(|near| format!("did you mean `{near}`?"))
}

/// The few of `names` that a user who typed `typed` most likely meant, the likeliest first.
pub(crate) fn near_names<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let typed = typed.to_lowercase();
    let tolerance = typed.len().div_ceil(4);
    let distance = |name: &str| {
        let name = name.split('(').next().unwrap_or(name).to_lowercase();
        let comparable = name.len().abs_diff(typed.len()) <= tolerance;
        let edits = comparable.then(|| strsim::osa_distance(&typed, &name));
        let contained = typed.len() > 2 && name.contains(&typed);
        edits.filter(|&edits| edits <= tolerance).or(contained.then_some(tolerance + 1))
    };
    let mut near: Vec<_> =
        names.into_iter().filter_map(|name| Some((distance(name)?, name))).collect();
    near.sort();
    near.dedup();
    let best = near.first().map(|&(distance, _)| distance);
    let closest = near.iter().filter(|&&(distance, _)| Some(distance) == best);
    closest.take(SUGGESTIONS).map(|&(_, name)| name.to_owned()).collect()
}
