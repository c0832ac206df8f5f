//! Which registers and flags an instruction reads and writes, taken from the shared semantics.

use avrprof_isa::{DataAddress, Instruction};
use avrprof_sim::Config;
use avrprof_sim::semantics::{self, Cell, Core, Signal};

/// Sets of cells, as bits by [`Cell::index`]. What a pointer reaches is not among them.
pub struct Effects<'a> {
    config: &'a Config,
    read: u64,
    written: u64,
}

impl<'a> Effects<'a> {
    pub fn of(config: &'a Config, instruction: &Instruction) -> Self {
        let mut effects = Self { config, read: 0, written: 0 };
        semantics::execute(&mut effects, instruction);
        effects
    }

    pub fn writes(&self, cell: Cell) -> bool {
        self.written >> cell.index() & 1 == 1
    }

    pub fn read(&self) -> impl Iterator<Item = usize> + use<> {
        members(self.read)
    }

    pub fn written(&self) -> impl Iterator<Item = usize> + use<> {
        members(self.written)
    }
}

/// The numbers of the bits that are set.
pub fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

impl Core for Effects<'_> {
    type Value = ();

    fn config(&self) -> &Config {
        self.config
    }

    fn return_address(&self) -> u32 {
        0
    }

    fn get(&mut self, cell: Cell) {
        self.read |= 1 << cell.index();
    }

    fn set(&mut self, cell: Cell, _: ()) {
        self.written |= 1 << cell.index();
    }

    fn write_stack_pointer(&mut self, _: ()) {
        self.set(Cell::StackPointer, ());
    }

    fn add(&mut self, _: (), _: (), _: ()) -> [(); 2] {
        [(); 2]
    }

    fn subtract(&mut self, _: (), _: (), _: ()) -> [(); 2] {
        [(); 2]
    }

    fn constant(&mut self, _: u32) {}
    fn and(&mut self, _: (), _: ()) {}
    fn or(&mut self, _: (), _: ()) {}
    fn xor(&mut self, _: (), _: ()) {}
    fn multiply(&mut self, _: (), _: ()) {}
    fn offset(&mut self, _: (), _: i32) {}
    fn field(&mut self, _: (), _: u32, _: u32) {}
    fn join(&mut self, _: (), _: u32, _: ()) {}
    fn is_zero(&mut self, _: ()) {}
    fn load(&mut self, _: ()) {}
    fn store(&mut self, _: (), _: ()) {}
    fn load_address(&mut self, _: DataAddress) {}
    fn store_address(&mut self, _: DataAddress, _: ()) {}
    fn load_flash(&mut self, _: ()) {}
    fn store_port_bit(&mut self, _: DataAddress, _: u8, _: bool) {}
    fn grow_stack(&mut self, _: ()) {}
    fn signal(&mut self, _: Signal) {}
}
