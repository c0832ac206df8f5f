//! Runs a timer's counter for any number of ticks, in a time that does not depend on that number.

/// After this many returns to zero, buffers have been taken over and a whole period has been run.
const SETTLED_PERIODS: u32 = 4;

pub trait Counting: Copy {
    fn count(&self) -> u16;
    fn flags(&mut self) -> &mut u8;
    /// How many ticks from here on do nothing but count. None of them takes the count to zero.
    fn quiet_ticks(&self) -> u16;
    /// Makes that many of the quiet ticks.
    fn skip(&mut self, ticks: u16);
    fn tick(&mut self);
    /// The ticks after which a counter that has settled is back in the same state.
    fn period(&self) -> u64;

    fn advance(&mut self, mut ticks: u64) {
        let mut periods = 0;
        while ticks > 0 {
            ticks -= self.run(ticks);
            periods += u32::from(self.count() == 0);
            if periods >= SETTLED_PERIODS {
                ticks %= self.period();
            }
        }
    }

    /// After how many ticks one of the `wanted` flags is set, if ever.
    fn ticks_until(&self, wanted: u8) -> Option<u64> {
        let (mut ahead, mut ticks, mut periods) = (*self, 0, 0);
        *ahead.flags() = 0;
        while periods < SETTLED_PERIODS {
            ticks += ahead.run(u64::MAX);
            if *ahead.flags() & wanted != 0 {
                return Some(ticks);
            }
            periods += u32::from(ahead.count() == 0);
        }
        None
    }

    /// How often `flag` would be set in so many ticks.
    fn times_raised(&self, flag: u8, mut ticks: u64) -> u64 {
        let (mut ahead, mut times, mut periods) = (*self, 0, 0);
        while ticks > 0 {
            *ahead.flags() = 0;
            ticks -= ahead.run(ticks);
            times += u64::from(*ahead.flags() & flag != 0);
            periods += u32::from(ahead.count() == 0);
            if periods >= SETTLED_PERIODS && ticks > ahead.period() {
                times += ticks / ahead.period() * ahead.times_raised(flag, ahead.period());
                ticks %= ahead.period();
            }
        }
        times
    }

    /// Runs through the next tick that does more than count, but at most `limit` ticks.
    #[inline]
    fn run(&mut self, limit: u64) -> u64 {
        let quiet = u64::from(self.quiet_ticks()).min(limit);
        self.skip(quiet as u16);
        if quiet == limit {
            return quiet;
        }
        self.tick();
        quiet + 1
    }
}

/// Checks the shortcuts against single ticks, for a counter whose period is under 1000 ticks.
#[cfg(test)]
pub fn assert_leaps_as_it_ticks<C>(start: C, ticks: u64, flag: u8)
where
    C: Counting + PartialEq + std::fmt::Debug,
{
    let (mut leapt, mut ticked) = (start, start);
    leapt.advance(ticks);
    (0..ticks).for_each(|_| ticked.tick());
    assert_eq!(leapt, ticked);
    ticked = start;
    let first = (1..4000).find(|_| {
        ticked.tick();
        *ticked.flags() & flag != 0
    });
    assert_eq!(start.ticks_until(flag), first);
    ticked = start;
    let raised = (0..ticks).filter(|_| {
        *ticked.flags() = 0;
        ticked.tick();
        *ticked.flags() & flag != 0
    });
    assert_eq!(start.times_raised(flag, ticks), raised.count() as u64);
}
