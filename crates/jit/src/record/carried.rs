//! Finds the loop-carried values, which stay in host registers from one iteration to the next.

use std::ops::Range;

use super::recorder::Recorder;
use crate::expression::Id;
use crate::trace::{Carried, Place, Trace};

/// The most registers that are carried as one value.
const WIDEST: usize = 7;

/// Returns the places that `iteration` both reads and changes. Registers that end up holding the
/// bytes of one value form one group, so that a wide sum need not be split and joined each time.
pub fn groups(iteration: &Trace) -> Vec<Range<usize>> {
    let inputs = iteration.inputs(&iteration.needed());
    let mut groups: Vec<Range<usize>> = Vec::new();
    let mut expected = None;
    for (place, value) in iteration.end.changed().filter(|&(place, _)| inputs[place].is_some()) {
        let (of, shift, _) = iteration.graph.as_field(value);
        let continues = place < Place::REGISTERS && expected == Some((place, of, shift));
        match groups.last_mut().filter(|group| continues && group.len() < WIDEST) {
            Some(group) => group.end += 1,
            None => groups.push(place..place + 1),
        }
        expected = Some((place + 1, of, shift + 8));
    }
    groups
}

impl Recorder<'_> {
    /// Starts an iteration with `places` in one value, which is returned.
    pub fn carry_in(&mut self, places: Range<usize>) -> Id {
        let width = places.clone().map(|place| Place::ALL[place].width).sum();
        let value = self.graph.carried(places.start, width);
        for (place, index) in places.zip(0..) {
            self.places[place] = Some(self.graph.field(value, 8 * index, Place::ALL[place].width));
        }
        value
    }

    /// Ends the iteration that [`Recorder::carry_in`] started with `value`.
    pub fn carry_out(&mut self, places: Range<usize>, value: Id) -> Carried {
        let mut next = Id::ZERO;
        for (place, index) in places.clone().zip(0..) {
            let part = self.place(place);
            next = self.graph.join(next, 8 * index, part);
        }
        Carried { places, value, next }
    }
}
