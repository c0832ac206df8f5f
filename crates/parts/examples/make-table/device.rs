//! Reads a device file (ATDF) into plain lists, with every register at its data address.

use std::collections::BTreeMap;
use std::ops::Range;

use avrprof_parts::{Bit, Pin};
use roxmltree::{Document, Node};

pub struct Device {
    pub name: String,
    pub architecture: String,
    pub segments: Vec<Segment>,
    pub instances: Vec<Instance>,
    /// Each name as avr-libc has it, without `_vect`, and its number. Some share a number.
    pub vectors: Vec<(String, u8)>,
    pub signature: [u8; 3],
    /// Those of an ATmega or an ATtiny, whose addresses count from the low byte.
    pub fuses: Vec<Register>,
}

/// A stretch of one address space.
pub struct Segment {
    pub space: String,
    pub name: String,
    pub kind: String,
    pub addresses: Range<u32>,
    pub page_bytes: Option<u32>,
}

/// One peripheral.
pub struct Instance {
    pub name: String,
    pub module: String,
    pub base: usize,
    pub registers: Vec<Register>,
    pub signals: Vec<Signal>,
}

/// A peripheral's use of a pin.
#[derive(Clone)]
pub struct Signal {
    /// With its number, as in `INT0`.
    pub name: String,
    pub pin: Pin,
    /// The field of PORTMUX that chooses this pin, and the value by which it does.
    pub route: (String, usize),
}

pub struct Register {
    pub name: String,
    pub address: usize,
    pub bytes: usize,
    pub initial: Option<u8>,
    /// The bits that it has.
    pub mask: u8,
    pub fields: Vec<Field>,
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub address: usize,
    pub mask: u32,
    /// The name of its list of values, and the list.
    pub values_name: String,
    pub values: BTreeMap<u32, String>,
    /// What the file says of each value.
    pub captions: BTreeMap<u32, String>,
}

impl Field {
    /// Lowest first.
    pub fn bits(&self) -> Vec<Bit> {
        (0..8).filter(|bit| self.mask >> bit & 1 != 0).map(|bit| Bit(self.address, bit)).collect()
    }

    pub fn bit(&self) -> Bit {
        Bit(self.address, self.mask.trailing_zeros() as u8)
    }
}

impl Register {
    pub fn field(&self, is_wanted: impl Fn(&str) -> bool) -> Option<&Field> {
        self.fields.iter().find(|field| is_wanted(&field.name))
    }
}

impl Instance {
    pub fn register(&self, name: &str) -> Option<&Register> {
        self.registers.iter().find(|register| register.name == name)
    }

    pub fn address(&self, name: &str) -> Option<usize> {
        self.register(name).map(|register| register.address)
    }

    /// The first of these fields that any of its registers has.
    pub fn field(&self, names: &[&str]) -> Option<&Field> {
        let fields = || self.registers.iter().flat_map(|register| &register.fields);
        names.iter().find_map(|name| fields().find(|field| field.name == *name))
    }

    /// The pin of the first of these signals that it has.
    pub fn pin(&self, names: &[impl AsRef<str>]) -> Option<Pin> {
        let named = |name: &str| self.signals.iter().find(|signal| signal.name == name);
        Some(names.iter().find_map(|name| named(name.as_ref()))?.pin)
    }
}

impl Device {
    pub fn parse(text: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let document = Document::parse(text)?;
        let root = document.root_element();
        let device = all(root, "device").next().ok_or("it has no device")?;
        let modules = children(root, "modules").next().ok_or("it has no modules")?;
        let signature = [0, 1, 2].map(|index| {
            let property = named(all(device, "property"), &format!("SIGNATURE{index}"));
            property.and_then(|it| number(it, "value")).unwrap_or(0) as u8
        });
        let fuses =
            all(device, "register-group").find(|it| it.attribute("address-space") == Some("fuses"));
        let fuses = fuses.and_then(|group| registers(group, named(modules.children(), "FUSE")?, 0));
        Ok(Self {
            fuses: fuses.unwrap_or_default(),
            name: text_of(device, "name"),
            architecture: text_of(device, "architecture"),
            segments: all(device, "memory-segment").filter_map(segment).collect(),
            instances: all(device, "instance").filter_map(|it| instance(it, modules)).collect(),
            vectors: vectors(device, modules),
            signature,
        })
    }

    /// How many uses of pins by peripherals the file names.
    pub fn named_pins(&self) -> usize {
        self.instances
            .iter()
            .filter(|it| !it.name.starts_with("PORT"))
            .map(|it| it.signals.len())
            .sum()
    }

    /// Takes the pins, and the fields of registers that have none, from another revision of the part.
    pub fn complete_from(&mut self, twin: &Self) {
        for instance in &mut self.instances {
            let Some(model) = twin.instance(&instance.name) else { continue };
            instance.signals.clone_from(&model.signals);
            for register in instance.registers.iter_mut().filter(|it| it.fields.is_empty()) {
                let same =
                    model.register(&register.name).filter(|it| it.address == register.address);
                register.fields.extend(same.into_iter().flat_map(|it| it.fields.clone()));
            }
        }
    }

    pub fn instance(&self, name: &str) -> Option<&Instance> {
        self.instances.iter().find(|instance| instance.name == name)
    }

    pub fn registers(&self) -> impl Iterator<Item = &Register> {
        self.instances.iter().flat_map(|instance| &instance.registers)
    }

    /// The first register with one of these names, in any peripheral.
    pub fn register(&self, names: &[&str]) -> Option<&Register> {
        self.registers().find(|register| names.contains(&register.name.as_str()))
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.registers().flat_map(|register| &register.fields)
    }

    /// The first of these fields that any register has.
    pub fn field(&self, names: &[impl AsRef<str>]) -> Option<&Field> {
        names.iter().find_map(|name| self.fields().find(|field| field.name == name.as_ref()))
    }

    pub fn vector(&self, names: &[impl AsRef<str>]) -> Option<u8> {
        let is_wanted = |name: &str| names.iter().any(|it| it.as_ref().eq_ignore_ascii_case(name));
        self.vectors.iter().find(|(name, _)| is_wanted(name)).map(|&(_, number)| number)
    }

    /// The first segment of `space` with one of these names.
    pub fn segment(&self, space: &str, names: &[&str]) -> Option<&Segment> {
        self.segments.iter().find(|it| it.space == space && names.contains(&it.name.as_str()))
    }
}

fn all<'a>(node: Node<'a, 'a>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.descendants().filter(move |it| it.has_tag_name(tag))
}

fn children<'a>(node: Node<'a, 'a>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |it| it.has_tag_name(tag))
}

fn named<'a>(mut nodes: impl Iterator<Item = Node<'a, 'a>>, name: &str) -> Option<Node<'a, 'a>> {
    nodes.find(|node| node.attribute("name") == Some(name))
}

fn text_of(node: Node, attribute: &str) -> String {
    node.attribute(attribute).unwrap_or_default().to_owned()
}

fn number(node: Node, attribute: &str) -> Option<u32> {
    let text = node.attribute(attribute)?;
    text.strip_prefix("0x").map_or(text.parse(), |hex| u32::from_str_radix(hex, 16)).ok()
}

fn segment(node: Node) -> Option<Segment> {
    let start = number(node, "start")?;
    Some(Segment {
        space: text_of(node.parent()?, "id"),
        name: text_of(node, "name"),
        kind: text_of(node, "type"),
        addresses: start..start + number(node, "size")?,
        page_bytes: number(node, "pagesize"),
    })
}

/// `None` for one that has no register in the data space, such as the fuses of an ATmega.
fn instance<'a>(node: Node<'a, 'a>, modules: Node<'a, 'a>) -> Option<Instance> {
    let module = named(modules.children(), node.parent()?.attribute("name")?)?;
    let is_data = |group: &Node| group.attribute("address-space") == Some("data");
    let group = children(node, "register-group").find(is_data)?;
    Some(Instance {
        name: text_of(node, "name"),
        module: text_of(module, "name"),
        base: number(group, "offset")? as usize,
        registers: registers(group, module, 0)?,
        signals: all(node, "signal").filter_map(signal).collect(),
    })
}

fn signal(node: Node) -> Option<Signal> {
    let (mut name, function) = (text_of(node, "group"), text_of(node, "function"));
    if !name.ends_with(char::is_numeric) {
        name += &text_of(node, "index");
    }
    let field = text_of(node, "field").rsplit('.').next()?.to_owned();
    let alternative = function.split_once("_ALT").map_or(0, |(_, n)| n.parse().unwrap_or(1));
    Some(Signal { name, pin: Pin::named(node.attribute("pad")?)?, route: (field, alternative) })
}

/// The registers of the group that `reference` names. A group may hold further groups.
fn registers<'a>(reference: Node, module: Node<'a, 'a>, base: usize) -> Option<Vec<Register>> {
    let group = named(children(module, "register-group"), reference.attribute("name-in-module")?)?;
    let base = base + number(reference, "offset")? as usize;
    let own = children(group, "register").filter_map(|node| {
        let address = base + number(node, "offset")? as usize;
        Some(Register {
            name: text_of(node, "name"),
            address,
            bytes: number(node, "size")? as usize,
            initial: number(node, "initval").map(|value| value as u8),
            mask: number(node, "mask").unwrap_or(0xff) as u8,
            fields: all(node, "bitfield").filter_map(|it| field(it, module, address)).collect(),
        })
    });
    let inner = children(group, "register-group").filter_map(|it| registers(it, module, base));
    Some(own.chain(inner.flatten()).collect())
}

fn field<'a>(node: Node, module: Node<'a, 'a>, address: usize) -> Option<Field> {
    let values_name = text_of(node, "values");
    let group = named(children(module, "value-group"), &values_name);
    let by_value = |attribute| {
        let values = group.into_iter().flat_map(|group| group.children());
        values.filter_map(|it| Some((number(it, "value")?, text_of(it, attribute)))).collect()
    };
    let (values, captions) = (by_value("name"), by_value("caption"));
    Some(Field {
        name: text_of(node, "name"),
        address,
        mask: number(node, "mask")?,
        values_name,
        values,
        captions,
    })
}

fn vectors<'a>(device: Node<'a, 'a>, modules: Node<'a, 'a>) -> Vec<(String, u8)> {
    let vector = |owner: Node, interrupt: Node, first: u32| {
        let name = text_of(interrupt, "name");
        let name =
            owner.attribute("module-instance").map_or(name.clone(), |it| format!("{it}_{name}"));
        Some((name, (first + number(interrupt, "index")?) as u8))
    };
    let mut vectors: Vec<_> = all(device, "interrupt").filter_map(|it| vector(it, it, 0)).collect();
    // The XMEGA's files give each peripheral's first vector, and its module lists the rest.
    for owner in all(device, "interrupt-group") {
        let group = named(all(modules, "interrupt-group"), &text_of(owner, "name-in-module"));
        let interrupts = group.into_iter().flat_map(|group| group.children());
        vectors.extend(interrupts.filter_map(|it| vector(owner, it, number(owner, "index")?)));
    }
    vectors
}
