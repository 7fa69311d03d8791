//! Puts the caller's values where the kernel reads them, and refuses those that are not what it takes.

use super::given::{Arguments, Buffer, Pointer, Slot, Value};
use super::number::NumberType;
use super::signature::{Hidden, MOST_BYTES, Parameter, ParameterKind, Signature};
use crate::machine::address_space::{AddressSpace, Permission};
use crate::runtime::{Refusal, refusal_with_hint};

/// Runtimes allocate arguments in such units, and compilers' wide loads count on it.
const ALLOCATION_UNIT: usize = 128;

const ADDRESS_BYTES: usize = 8;

pub struct Block {
    pub bytes: Vec<u8>,
    /// The kernel's own LDS, and that of its `local` arguments.
    pub lds_bytes: u64,
}

/// A value with its place.
struct Assigned<'s> {
    /// For messages: "`data`", or "argument 0".
    label: String,
    /// `None` for the next place that the value's alignment allows.
    offset: Option<u64>,
    parameter: Option<&'s Parameter>,
    value: Value<'static>,
}

enum Content {
    Bytes(Vec<u8>),
    Address(Pointer),
    /// Of a buffer that only the kernel has.
    AddressOf(Vec<u8>),
}

struct Placed {
    label: String,
    offset: usize,
    size: usize,
    content: Content,
}

impl Signature {
    /// Lends the buffers to `memory`. `lds_bytes` is the kernel's own.
    pub(in crate::runtime) fn lay_out<'a>(
        &self,
        arguments: Arguments<'a>,
        mut lds_bytes: u64,
        hidden: impl Fn(Hidden) -> u64,
        memory: &mut AddressSpace<'a>,
    ) -> Result<Block, Refusal> {
        let refuse = |message| refusal_with_hint(message, format!("the kernel is {self}"));
        let assigned = self.assign(arguments.values).map_err(refuse)?;
        let placed = self.place(assigned, &mut lds_bytes).map_err(refuse)?;
        let end = placed.iter().map(|it| it.offset + it.size).fold(self.size as usize, usize::max);
        let mut bytes = vec![0; end.next_multiple_of(ALLOCATION_UNIT)];
        for slot in &self.hidden {
            let size = slot.size.min(8) as usize;
            bytes[slot.offset as usize..][..size].copy_from_slice(&hidden(slot.hidden).to_le_bytes()[..size]);
        }
        let addresses = lend(arguments.buffers, &placed, memory);
        for Placed { label, offset, size, content } in placed {
            let value = match content {
                Content::Bytes(own) => own,
                Content::Address(pointer) => {
                    let start = addresses.get(pointer.buffer);
                    let start = start.ok_or_else(|| refuse(format!("{label} points into another launch's buffer")))?;
                    start.wrapping_add(pointer.offset).to_le_bytes().to_vec()
                }
                Content::AddressOf(contents) => {
                    let start = memory.reserve(contents.len() as u64);
                    memory.place(label, start, contents, Permission::Read);
                    start.to_le_bytes().to_vec()
                }
            };
            bytes[offset..][..size].copy_from_slice(&value);
        }
        Ok(Block { bytes, lds_bytes })
    }

    /// Those for parameters come in the parameters' order, which decides where `local` arguments lie.
    fn assign(&self, values: Vec<(Slot, Value<'static>)>) -> Result<Vec<Assigned<'_>>, String> {
        let parameters = self.parameters().unwrap_or_default();
        let given = values.len();
        let mut own: Vec<Option<Value>> = parameters.iter().map(|_| None).collect();
        let mut in_order = Vec::new();
        let mut by_offset = Vec::new();
        for (slot, value) in values {
            match slot {
                Slot::Next => in_order.push(value),
                Slot::Name(name) => {
                    if own[self.position_of(&name)?].replace(value).is_some() {
                        return Err(format!("`{name}` is given twice"));
                    }
                }
                Slot::Offset(offset) => by_offset.push(self.assign_offset(offset, value)),
            }
        }
        let mut assigned = Vec::new();
        let mut in_order = in_order.into_iter();
        let mut missing = None;
        for (index, (parameter, value)) in parameters.iter().zip(own).enumerate() {
            let label = label(index, Some(parameter));
            match value.or_else(|| in_order.next()) {
                Some(value) => {
                    assigned.push(Assigned {
                        label,
                        offset: Some(parameter.offset),
                        parameter: Some(parameter),
                        value,
                    });
                }
                None => missing = missing.or(Some(label)),
            }
        }
        let count = || {
            let plural = if parameters.len() == 1 { "" } else { "s" };
            format!("`{}` takes {} argument{plural}, not {given}", self.name(), parameters.len())
        };
        if self.parameters.is_some() && in_order.len() != 0 {
            return Err(count());
        }
        if let (Some(label), true) = (missing, by_offset.is_empty()) {
            return Err(format!("{}: {label} has no value", count()));
        }
        for (index, value) in in_order.enumerate() {
            assigned.push(Assigned { label: label(index, None), offset: None, parameter: None, value });
        }
        assigned.extend(by_offset);
        Ok(assigned)
    }

    fn position_of(&self, name: &str) -> Result<usize, String> {
        let parameters = self.parameters().unwrap_or_default();
        if let Some(position) = parameters.iter().position(|it| it.name.as_deref() == Some(name)) {
            return Ok(position);
        }
        let close = gcn_isa::closest(name, parameters.iter().filter_map(|it| it.name.as_deref()));
        let advice = close.map(|close| format!("; did you mean `{close}`?")).unwrap_or_default();
        Err(format!("`{}` has no argument called `{name}`{advice}", self.name()))
    }

    /// A value that has a size of its own stands for itself, whatever the metadata says is there.
    fn assign_offset(&self, offset: u64, value: Value<'static>) -> Assigned<'_> {
        let mut parameters = self.parameters().unwrap_or_default().iter();
        let described = parameters.find(|parameter| parameter.offset == offset);
        let label = match described.and_then(|parameter| parameter.name.as_ref()) {
            Some(name) => format!("`{name}` at offset {offset}"),
            None => format!("the argument at offset {offset}"),
        };
        let parameter = if matches!(value, Value::Integer(_) | Value::Float(_)) { described } else { None };
        Assigned { label, offset: Some(offset), parameter, value }
    }

    /// By offset.
    fn place(&self, assigned: Vec<Assigned>, lds_bytes: &mut u64) -> Result<Vec<Placed>, String> {
        let room = if self.size == 0 && self.parameters.is_none() { MOST_BYTES } else { self.size };
        let mut placed = Vec::new();
        let mut end = 0_u64;
        for Assigned { label, offset, parameter, value } in assigned {
            let content = match parameter {
                Some(parameter) => content_for(parameter, value, lds_bytes),
                None => own_content(value),
            };
            let content = content.map_err(|problem| format!("{label} {problem}"))?;
            let size = if let Content::Bytes(bytes) = &content { bytes.len() } else { ADDRESS_BYTES };
            let alignment = 1 << size.trailing_zeros().min(3);
            let offset = offset.unwrap_or(end.next_multiple_of(alignment));
            end = offset.saturating_add(size as u64);
            if end > room {
                return Err(format!("{label} ends at byte {end}, but the kernel has {room} bytes of arguments"));
            }
            placed.push(Placed { label, offset: offset as usize, size, content });
        }
        placed.sort_by_key(|it| it.offset);
        match placed.array_windows().find(|[first, second]| first.offset + first.size > second.offset) {
            Some([first, second]) => Err(format!("{} overlaps {}", second.label, first.label)),
            None => Ok(placed),
        }
    }
}

fn label(index: usize, parameter: Option<&Parameter>) -> String {
    match parameter.and_then(|parameter| parameter.name.as_ref()) {
        Some(name) => format!("`{name}`"),
        None => format!("argument {index}"),
    }
}

/// Gives the address of each.
fn lend<'a>(buffers: Vec<Buffer<'a>>, placed: &[Placed], memory: &mut AddressSpace<'a>) -> Vec<u64> {
    let mut addresses = Vec::new();
    for (index, buffer) in buffers.into_iter().enumerate() {
        let users = placed.iter().filter(|it| matches!(it.content, Content::Address(to) if to.buffer == index));
        let name = match users.map(|it| it.label.as_str()).collect::<Vec<_>>()[..] {
            [] => "a buffer".to_owned(),
            [only] => only.to_owned(),
            ref several => format!("the memory of {}", several.join(" and ")),
        };
        addresses.push(match buffer {
            Buffer::Writable(bytes) => memory.lend(name, bytes),
            Buffer::ReadOnly(bytes) => {
                let start = memory.reserve(bytes.len() as u64);
                memory.place(name, start, bytes.to_vec(), Permission::Read);
                start
            }
        });
    }
    addresses
}

fn bits(bits: u64, size: usize) -> Content {
    Content::Bytes(bits.to_le_bytes()[..size].to_vec())
}

/// For a value that no metadata describes. An error goes on from the argument's name.
fn own_content(value: Value) -> Result<Content, String> {
    match value {
        Value::Pointer(pointer) => Ok(Content::Address(pointer)),
        Value::Null => Ok(bits(0, ADDRESS_BYTES)),
        Value::Number(ty, number) => Ok(bits(number, ty.size())),
        Value::Bytes(bytes) => Ok(Content::Bytes(bytes)),
        _ => Err("needs a type, as in `i32(17)`, since no metadata gives its size".to_owned()),
    }
}

fn content_for(parameter: &Parameter, value: Value, lds_bytes: &mut u64) -> Result<Content, String> {
    let size = parameter.size as usize;
    let mismatch = |value: &Value| format!("is declared as {}, and cannot be {}", parameter.type_text(), noun(value));
    match (parameter.kind, value) {
        (ParameterKind::Pointer | ParameterKind::Handle, Value::Null) => Ok(Content::Bytes(vec![0; size])),
        (ParameterKind::Handle, _) => Err("is an image, a sampler, a pipe or a queue, and can only be null".to_owned()),
        (ParameterKind::Pointer, _) if size != ADDRESS_BYTES => Err(format!("is a pointer of {size} bytes, not of 8")),
        (ParameterKind::Pointer, Value::Pointer(pointer)) if can_point_to(parameter.number, pointer.element) => {
            Ok(Content::Address(pointer))
        }
        (ParameterKind::Pointer, Value::Bytes(contents)) => Ok(Content::AddressOf(contents)),
        (ParameterKind::Local { alignment }, value) => {
            let wanted = match value {
                Value::Integer(number) => number,
                Value::Number(ty, number) if !ty.is_float() => ty.integer_of(number),
                other => return Err(mismatch(&other)),
            };
            let wanted = u32::try_from(wanted).map_err(|_| format!("cannot have {wanted} bytes of LDS"))?;
            let start = lds_bytes.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
            *lds_bytes = start.saturating_add(wanted.into());
            Ok(bits(start, size.min(8)))
        }
        (ParameterKind::Value, Value::Bytes(bytes)) if bytes.len() == size => Ok(Content::Bytes(bytes)),
        (ParameterKind::Value, value) => match number_for(parameter, &value) {
            Some(number) => Ok(bits(number, size)),
            None => Err(mismatch(&value)),
        },
        (_, value) => Err(mismatch(&value)),
    }
}

/// Bytes can stand for anything, and integers for the bits of any type of their size.
fn can_point_to(declared: Option<NumberType>, given: NumberType) -> bool {
    let Some(declared) = declared else { return true };
    let holds_bits = !given.is_float() && given.size() == declared.size();
    given == declared || holds_bits || given.size() == 1 || declared.size() == 1
}

fn number_for(parameter: &Parameter, value: &Value) -> Option<u64> {
    use NumberType::{F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    let fits = |ty: &NumberType| ty.size() as u64 == parameter.size;
    let is_float = parameter.number.or(parameter.claimed).map(NumberType::is_float);
    match (value, parameter.number) {
        (&Value::Number(ty, number), Some(declared)) => {
            (ty == declared || fits(&ty) && !ty.is_float() && !declared.is_float()).then_some(number)
        }
        (&Value::Number(ty, number), None) => fits(&ty).then_some(number),
        (&Value::Integer(number), Some(declared)) if declared.is_float() => declared.bits_of_integer(number),
        // As in C, -1 can stand for an unsigned number, and 0xffffffff for a signed one.
        (&Value::Integer(number), _) if is_float != Some(true) => {
            [I8, I16, I32, I64, U8, U16, U32, U64].into_iter().filter(fits).find_map(|ty| ty.bits_of_integer(number))
        }
        (&Value::Float(number), declared) if is_float != Some(false) => {
            let by_size = || [F16, F32, F64].into_iter().find(fits);
            declared.or(parameter.claimed).or_else(by_size)?.bits_of_float(number)
        }
        _ => None,
    }
}

fn noun(value: &Value) -> String {
    match value {
        Value::Pointer(pointer) if pointer.element != NumberType::U8 => format!("a buffer of {}", pointer.element),
        Value::Pointer(_) | Value::Buffer(..) | Value::ReadOnly(..) => "a buffer".to_owned(),
        Value::Null => "null".to_owned(),
        Value::Integer(number) => format!("the integer {number}"),
        Value::Float(number) => format!("the float {number:?}"),
        Value::Number(ty, _) => format!("a number of the type {ty}"),
        Value::Bytes(bytes) => format!("{} bytes", bytes.len()),
    }
}
