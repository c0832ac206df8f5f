//! What is known of a value: its range, and how it relates to other values.
//!
//! Ranges count loops with constant limits. Links follow a value that is unknown as it is copied and
//! stepped, which is all that a frame pointer does, and a pointer that runs up to its end.

use avrprof_isa::semantics::Domain;

/// An unknown byte plus a constant, modulo 256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(u32);

impl Name {
    /// The halves of SP at a function's entry. The numbers below are its registers'.
    pub const SP: [Self; 2] = [Self::new(32), Self::new(33)];
    pub const FRESH: std::ops::Range<u32> = 34..1 << 24;

    pub const fn new(number: u32) -> Self {
        Self(number << 8)
    }

    pub fn number(self) -> u32 {
        self.0 >> 8
    }

    fn plus(self, delta: i32) -> Self {
        Self(self.0 & !0xff | self.0.wrapping_add_signed(delta) & 0xff)
    }

    /// `self - other`, if they differ by a constant.
    pub fn minus(self, other: Self) -> Option<u8> {
        (self.number() == other.number()).then_some(self.0.wrapping_sub(other.0) as u8)
    }
}

/// An unknown word plus a constant, modulo 2^16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    pub base: [Name; 2],
    pub offset: u16,
}

impl Word {
    fn of(low: Name, high: Link) -> Option<Self> {
        match high {
            Link::Byte(high) => Some(Self { base: [low, high], offset: 0 }),
            Link::High(word) => (word.low() == low).then_some(word),
            _ => None,
        }
    }

    fn plus(self, delta: i32) -> Self {
        Self { offset: self.offset.wrapping_add(delta as u16), ..self }
    }

    fn low(self) -> Name {
        self.base[0].plus(self.offset.into())
    }

    fn high(self) -> Link {
        if self.offset == 0 { Link::Byte(self.base[1]) } else { Link::High(self) }
    }
}

/// Whether the I flag can be set. Each case takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Interrupts {
    Off,
    AsAtEntry,
    On,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    None,
    Byte(Name),
    Word(Word),
    /// The high byte of a word.
    High(Word),
    /// The carry out of a byte plus a constant.
    Carry(Name, i16),
    /// The borrow out of a byte minus a constant.
    Borrow(Name, i16),
    /// The borrow out of one byte minus another.
    Below(Name, Name),
    /// A copy of SREG.
    Status(Interrupts),
}

/// Where a value came from, which narrows what a call through it can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Any,
    /// A fixed address.
    Variable,
    /// This far behind a pointer, which may be to a virtual table.
    Member(u8),
    Arithmetic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub low: u32,
    pub high: u32,
    pub link: Link,
    pub source: Source,
}

impl Value {
    pub const fn between(low: u32, high: u32) -> Self {
        Self { low, high, link: Link::None, source: Source::Any }
    }

    pub const fn of(value: u32) -> Self {
        Self::between(value, value)
    }

    pub const fn unknown(bits: u32) -> Self {
        Self::between(0, u32::MAX >> (32 - bits))
    }

    fn computed(low: u32, high: u32) -> Self {
        let source = if low == high { Source::Any } else { Source::Arithmetic };
        Self { source, ..Self::between(low, high) }
    }

    pub fn linked(self, link: Link) -> Self {
        Self { link, ..self }
    }

    /// The address `offset` bytes above SP at the function's entry.
    pub fn in_frame(offset: i32) -> Self {
        Self::unknown(16).linked(Link::Word(Word { base: Name::SP, offset: offset as u16 }))
    }

    /// The inverse of [`Self::in_frame`].
    pub fn frame_offset(self) -> Option<i32> {
        match self.link {
            Link::Word(Word { base: Name::SP, offset }) => Some((offset as i16).into()),
            _ => None,
        }
    }

    pub fn is_from_sp(self) -> bool {
        match self.link {
            Link::Byte(name) => Name::SP.iter().any(|half| half.number() == name.number()),
            Link::High(word) => word.base == Name::SP,
            _ => false,
        }
    }

    pub fn constant(self) -> Option<u32> {
        (self.low == self.high).then_some(self.low)
    }

    /// Whether the two are sure to be the same byte.
    pub fn is(self, other: Self) -> bool {
        matches!(self.link, Link::Byte(_) | Link::High(_)) && self.link == other.link
    }

    /// This byte, with what follows for it from the range of the byte `other`.
    pub fn given(self, other: Self) -> Self {
        let distance = match (self.link, other.link) {
            (Link::Byte(own), Link::Byte(other)) => own.minus(other),
            _ => self.is(other).then_some(0),
        };
        let Some(distance) = distance.map(i64::from) else { return self };
        let moved =
            Self::wrapped(i64::from(other.low) + distance, i64::from(other.high) + distance, 8);
        let (low, high) = (self.low.max(moved.low), self.high.min(moved.high));
        if low <= high { Self { low, high, ..self } } else { self }
    }

    pub fn unlinked(self) -> Self {
        let source = if let Link::High(_) = self.link { Source::Arithmetic } else { self.source };
        Self { link: Link::None, source, ..self }
    }

    /// What holds of both.
    pub fn either(self, other: Self) -> Self {
        let (a, b) = match (self.link, other.link) {
            (a, b) if a == b => (self, other),
            (Link::Status(a), Link::Status(b)) => (self.linked(Link::Status(a.max(b))), other),
            _ => (self.unlinked(), other.unlinked()),
        };
        let source = match (a.source, b.source) {
            (a, b) if a == b => a,
            (Source::Arithmetic, _) | (_, Source::Arithmetic) => Source::Arithmetic,
            _ => Source::Any,
        };
        Self { low: a.low.min(b.low), high: a.high.max(b.high), link: a.link, source }
    }

    /// The bits that are sure to be set, and those that may be.
    fn bits(self) -> (u32, u32) {
        let open = u32::MAX.checked_shr((self.low ^ self.high).leading_zeros()).unwrap_or(0);
        (self.low & !open, self.low | open)
    }

    /// The numbers from `low` to `high`, modulo `2^bits`.
    fn wrapped(low: i64, high: i64, bits: u32) -> Self {
        let mask = (1 << bits) - 1;
        match low >> bits == high >> bits {
            true => Self::computed((low & mask) as u32, (high & mask) as u32),
            false => Self::computed(0, mask as u32),
        }
    }
}

/// The links of `byte` plus `sign` times the sum of `constant` and `carry`, and of the carry out.
fn stepped(byte: Link, constant: u32, carry: Value, sign: i32) -> Option<[Link; 2]> {
    let constant = constant as i32;
    let word = match (carry.link, sign) {
        (Link::Carry(low, delta), 1) | (Link::Borrow(low, delta), -1) => {
            Word::of(low, byte).map(|word| word.plus(sign * (i32::from(delta) + 256 * constant)))
        }
        _ => None,
    };
    if let Some(word) = word {
        return Some([word.high(), Link::None]);
    }
    let step = constant + carry.constant()? as i32;
    let out = if sign > 0 { Link::Carry } else { Link::Borrow };
    match byte {
        Link::Byte(name) => Some([Link::Byte(name.plus(sign * step)), out(name, step as i16)]),
        Link::High(word) => Some([word.plus(256 * sign * step).high(), Link::None]),
        _ => None,
    }
}

/// `a - b - borrow`, where `a` and `b` are bytes of words that differ by a constant.
fn distance(a: Value, b: Value, borrow: Value) -> Option<[Value; 2]> {
    let out = |is_equal| if is_equal { Value::of(0) } else { Value::unknown(1) };
    if let Link::Below(low_a, low_b) = borrow.link
        && let (Some(a), Some(b)) = (Word::of(low_a, a.link), Word::of(low_b, b.link))
        && a.base == b.base
    {
        return Some([Value::of((a.offset.wrapping_sub(b.offset) >> 8).into()), out(a == b)]);
    }
    let (Link::Byte(a), Link::Byte(b), Some(0)) = (a.link, b.link, borrow.constant()) else {
        return None;
    };
    Some([Value::of(a.minus(b)?.into()), out(a == b).linked(Link::Below(a, b))])
}

/// The operations of the semantics, on [`Value`]s.
pub struct Ranges;

impl Domain for Ranges {
    type Value = Value;

    fn constant(&mut self, value: u32) -> Value {
        Value::of(value)
    }

    #[inline(always)]
    fn and(&mut self, a: Value, b: Value) -> Value {
        if a.is(b) {
            return a;
        }
        let ((a_set, a_may), (b_set, b_may)) = (a.bits(), b.bits());
        Value::computed(a_set & b_set, (a_may & b_may).min(a.high).min(b.high))
    }

    #[inline(always)]
    fn or(&mut self, a: Value, b: Value) -> Value {
        let ((a_set, a_may), (b_set, b_may)) = (a.bits(), b.bits());
        Value::computed((a_set | b_set).max(a.low).max(b.low), a_may | b_may)
    }

    #[inline(always)]
    fn xor(&mut self, a: Value, b: Value) -> Value {
        let ((a_set, a_may), (b_set, b_may)) = (a.bits(), b.bits());
        let open = (a_set ^ a_may) | (b_set ^ b_may);
        let set = (a_set ^ b_set) & !open;
        let differs = match (a.link, b.link) {
            _ if a.is(b) => return Value::of(0),
            (Link::Byte(a), Link::Byte(b)) if a.minus(b).is_some() => true,
            _ => a.high < b.low || b.high < a.low,
        };
        Value::computed(set.max(differs.into()).min(set | open), set | open)
    }

    fn add(&mut self, a: Value, b: Value, carry: Value) -> [Value; 2] {
        let (low, high) = (a.low + b.low + carry.low, a.high + b.high + carry.high);
        let (a, b) = if a.constant().is_some() { (b, a) } else { (a, b) };
        let links = b.constant().and_then(|b| stepped(a.link, b, carry, 1));
        let [sum, out] = links.unwrap_or([Link::None; 2]);
        let byte = Value::wrapped(low.into(), high.into(), 8);
        [byte.linked(sum), Value::computed(low >> 8, high >> 8).linked(out)]
    }

    fn subtract(&mut self, a: Value, b: Value, borrow: Value) -> [Value; 2] {
        let low = i64::from(a.low) - i64::from(b.high + borrow.high);
        let high = i64::from(a.high) - i64::from(b.low + borrow.low);
        let links = b.constant().and_then(|b| stepped(a.link, b, borrow, -1));
        let [difference, out] = links.unwrap_or([Link::None; 2]);
        let out = Value::computed((high < 0).into(), (low < 0).into()).linked(out);
        let known = (low < high).then(|| distance(a, b, borrow)).flatten();
        known.unwrap_or([Value::wrapped(low, high, 8).linked(difference), out])
    }

    fn multiply(&mut self, a: Value, b: Value) -> Value {
        Value::computed(a.low * b.low, a.high * b.high)
    }

    #[inline(always)]
    fn offset(&mut self, word: Value, delta: i32) -> Value {
        let [low, high] = [word.low, word.high].map(|end| i64::from(end) + i64::from(delta));
        let moved = Value::wrapped(low, high, 16);
        match word.link {
            Link::Word(base) => {
                Value { source: word.source, ..moved.linked(Link::Word(base.plus(delta))) }
            }
            _ => moved,
        }
    }

    #[inline(always)]
    fn field(&mut self, value: Value, shift: u32, width: u32) -> Value {
        let field =
            Value::wrapped((value.low >> shift).into(), (value.high >> shift).into(), width);
        let link = match (value.link, shift, width) {
            (Link::Word(word), 0, 8) => Link::Byte(word.low()),
            (Link::Word(word), 8, 8) => word.high(),
            _ => return field,
        };
        Value { link, source: value.source, ..field }
    }

    #[inline(always)]
    fn join(&mut self, low: Value, width: u32, high: Value) -> Value {
        let whole = Value::computed(high.low << width | low.low, high.high << width | low.high);
        match low.link {
            Link::Byte(name) if let (8, Some(word)) = (width, Word::of(name, high.link)) => {
                Value { source: high.source, ..whole.linked(Link::Word(word)) }
            }
            _ => whole,
        }
    }

    #[inline(always)]
    fn is_zero(&mut self, value: Value) -> Value {
        Value::computed((value.high == 0).into(), (value.low == 0).into())
    }
}
