//! The parameters that a kernel's metadata and its C++ name describe.

use super::number::NumberType;
use crate::runtime::{Refusal, unsupported};
use gcn_hsa::metadata;
use gcn_object::demangle;
use std::fmt;

/// HIP takes 4 KiB. The bound is only there so that a damaged file cannot ask for all memory.
pub(super) const MOST_BYTES: u64 = 1 << 20;

/// What a kernel takes. It displays as `scale(data: buffer, factor: f32)`.
#[derive(Clone, Debug)]
pub struct Signature {
    name: String,
    /// `None` if the metadata does not describe them.
    pub(super) parameters: Option<Vec<Parameter>>,
    pub(super) hidden: Vec<HiddenSlot>,
    /// 0 if neither the metadata nor the launch record says.
    pub(super) size: u64,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Option<String>,
    pub kind: ParameterKind,
    pub(super) offset: u64,
    pub(super) size: u64,
    type_name: Option<String>,
    is_from_cpp_name: bool,
    /// The type of the value, or of what it points to.
    pub number: Option<NumberType>,
    /// What `.value_type` says. Runtimes ignore that key, so it can be wrong.
    pub(super) claimed: Option<NumberType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Value,
    Pointer,
    /// The offset of LDS that the launch adds for it.
    Local {
        alignment: u64,
    },
    /// An image, a sampler, a pipe or a queue.
    Handle,
}

/// An argument that the runtime supplies. An axis is 0 for x.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hidden {
    BlockCount(usize),
    GroupSize(usize),
    Remainder(usize),
    GridDimensions,
    DynamicLdsSize,
    PrivateBase,
    SharedBase,
    Queue,
    PrintfBuffer,
    HostcallBuffer,
    Heap,
    /// A global offset, or what only OpenCL's enqueueing and cooperative launches set.
    Zero,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct HiddenSlot {
    pub hidden: Hidden,
    pub offset: u64,
    pub size: u64,
}

impl Hidden {
    /// Takes a kind as [`plain_kind`] spells it.
    fn from_kind(kind: &str) -> Option<Hidden> {
        let name = kind.strip_prefix("hidden")?;
        let axis = |prefix| ["x", "y", "z"].iter().position(|&axis| name.strip_prefix(prefix) == Some(axis));
        Some(match name {
            _ if let Some(axis) = axis("blockcount") => Hidden::BlockCount(axis),
            _ if let Some(axis) = axis("groupsize") => Hidden::GroupSize(axis),
            _ if let Some(axis) = axis("remainder") => Hidden::Remainder(axis),
            "griddims" => Hidden::GridDimensions,
            "dynamicldssize" => Hidden::DynamicLdsSize,
            "privatebase" => Hidden::PrivateBase,
            "sharedbase" => Hidden::SharedBase,
            "queueptr" => Hidden::Queue,
            "printfbuffer" => Hidden::PrintfBuffer,
            "hostcallbuffer" => Hidden::HostcallBuffer,
            "heapv1" => Hidden::Heap,
            _ => Hidden::Zero,
        })
    }
}

/// One spelling for `global_buffer`, and for code object v2's `GlobalBuffer`.
fn plain_kind(argument: &metadata::Argument) -> String {
    argument.kind.unwrap_or("by_value").replace('_', "").to_ascii_lowercase()
}

impl Signature {
    pub(in crate::runtime) fn new(
        symbol: &str,
        described: Option<metadata::Kernel>,
        mut size: u64,
    ) -> Result<Signature, Refusal> {
        let name = match demangle::briefly(symbol.as_bytes()) {
            Some(name) => String::from_utf8_lossy(&name).into_owned(),
            None => symbol.to_owned(),
        };
        let mut parameters = Vec::new();
        let mut hidden = Vec::new();
        for argument in described.iter().flat_map(|entry| entry.arguments()) {
            // Some kernels that ship state a size that ends before their last argument.
            size = size.max(argument.offset.saturating_add(argument.size));
            match Hidden::from_kind(&plain_kind(&argument)) {
                Some(kind) => hidden.push(HiddenSlot { hidden: kind, offset: argument.offset, size: argument.size }),
                None => parameters.push(Parameter::new(&argument)),
            }
        }
        if size > MOST_BYTES {
            return Err(unsupported(format!("`{name}` has {size} bytes of arguments, and can have {MOST_BYTES}")));
        }
        let types = parameter_types(symbol);
        if types.len() == parameters.len() {
            for (parameter, type_name) in parameters.iter_mut().zip(types) {
                parameter.is_from_cpp_name = parameter.type_name.is_none();
                parameter.type_name.get_or_insert(type_name);
            }
        }
        for parameter in &mut parameters {
            parameter.number = parameter.number_type();
        }
        let is_described = described.is_some() && (size == 0 || !parameters.is_empty() || !hidden.is_empty());
        Ok(Signature { name, parameters: is_described.then_some(parameters), hidden, size })
    }

    /// Without a C++ name's parameters.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The explicit ones, or `None` if the metadata does not describe them.
    pub fn parameters(&self) -> Option<&[Parameter]> {
        self.parameters.as_deref()
    }

    pub(in crate::runtime) fn has(&self, hidden: Hidden) -> bool {
        self.hidden.iter().any(|slot| slot.hidden == hidden)
    }
}

impl Parameter {
    fn new(argument: &metadata::Argument) -> Parameter {
        let kind = match plain_kind(argument).as_str() {
            "byvalue" => ParameterKind::Value,
            "globalbuffer" => ParameterKind::Pointer,
            "dynamicsharedpointer" => {
                ParameterKind::Local { alignment: argument.pointee_alignment.unwrap_or(1).max(1) }
            }
            _ => ParameterKind::Handle,
        };
        let claimed = argument.value_type().and_then(|name| NumberType::from_name(&name.to_ascii_lowercase()));
        Parameter {
            name: argument.name.map(str::to_owned),
            kind,
            offset: argument.offset,
            size: argument.size,
            type_name: argument.type_name.or(argument.block_type).map(str::to_owned),
            is_from_cpp_name: false,
            number: None,
            claimed: claimed.filter(|ty| ty.size() as u64 == argument.size),
        }
    }

    fn number_type(&self) -> Option<NumberType> {
        let type_name = self.type_name.as_deref()?;
        if self.kind == ParameterKind::Value {
            return NumberType::from_name(type_name).filter(|ty| ty.size() as u64 == self.size);
        }
        let words = type_name.strip_suffix('*')?.split_whitespace();
        let pointee = words.filter(|word| !["const", "volatile"].contains(word)).collect::<Vec<_>>().join(" ");
        // Vectors of integers also serve to move data of any type.
        NumberType::from_name(&pointee).or(self.element_of_vector(&pointee).filter(|ty| ty.is_float()))
    }

    /// Whether its type has a name, such as that of a struct or a typedef, which does not say what a plain number's bits
    /// should be. A C++ name has no typedefs, so an integer there is for an enum.
    pub(super) fn hides_its_type(&self, is_integer: bool) -> bool {
        let is_unknown = self.type_name.is_some() && self.number.is_none() && self.claimed.is_none();
        let is_vector = self.type_name.as_deref().is_some_and(|name| self.element_of_vector(name).is_some());
        is_unknown && (is_vector || !(is_integer && self.is_from_cpp_name))
    }

    /// `f32`, of OpenCL's `float4`, of HIP's `HIP_vector_type<float, 4u>` and of clang's `float vector[4]`.
    fn element_of_vector(&self, name: &str) -> Option<NumberType> {
        let element = match name.strip_prefix("HIP_vector_type<") {
            Some(rest) => rest.split_once(',')?.0,
            None if self.is_from_cpp_name => name.split_once(" vector[").or_else(|| name.split_once(" __vector("))?.0,
            None => name.trim_end_matches(|last: char| last.is_ascii_digit()),
        };
        NumberType::from_name(element)
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Such as `f32`, `float*` or `4 bytes`.
    pub(super) fn type_text(&self) -> String {
        match (&self.type_name, self.kind) {
            (_, ParameterKind::Local { .. }) => "bytes of LDS".to_owned(),
            (Some(type_name), _) => type_name.clone(),
            (None, ParameterKind::Pointer) => "buffer".to_owned(),
            (None, ParameterKind::Handle) => "handle".to_owned(),
            (None, ParameterKind::Value) if let Some(claimed) = self.claimed => claimed.to_string(),
            (None, ParameterKind::Value) if self.size == 1 => "1 byte".to_owned(),
            (None, ParameterKind::Value) => format!("{} bytes", self.size),
        }
    }
}

/// The types in a C++ name's last parentheses. HIP's metadata has none.
fn parameter_types(symbol: &str) -> Vec<String> {
    let name = demangle::fully(symbol.as_bytes()).unwrap_or_default();
    let name = String::from_utf8_lossy(&name);
    let Some(list) = name.strip_suffix(')') else { return Vec::new() };
    let mut types = Vec::new();
    let mut depth = 0_usize;
    let mut end = list.len();
    for (at, character) in list.char_indices().rev() {
        match character {
            ',' | '(' if depth == 0 => {
                types.push(list[at + 1..end].trim().to_owned());
                end = at;
                if character == '(' {
                    break;
                }
            }
            ')' | '>' => depth += 1,
            '(' | '<' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    types.reverse();
    types
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(parameters) = &self.parameters else {
            return match self.size {
                0 => write!(f, "{}(arguments that no metadata describes)", self.name),
                size => write!(f, "{}({size} bytes that no metadata describes)", self.name),
            };
        };
        let text = |parameter: &Parameter| match &parameter.name {
            Some(name) => format!("{name}: {}", parameter.type_text()),
            None => parameter.type_text(),
        };
        write!(f, "{}({})", self.name, parameters.iter().map(text).collect::<Vec<_>>().join(", "))
    }
}
