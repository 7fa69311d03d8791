//! numpy's `.npy` files.
//!
//! The header is read here, since `npyz` panics on a shape whose product overflows.

use super::array::{Array, size_in_bytes};
use crate::NumberType;

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// The data starts at a multiple of this.
const ALIGNMENT: usize = 64;

/// numpy has no `bf16`, and saves the one that other packages add as two bytes without a type.
const CODES: [(&str, NumberType); 15] = [
    ("i1", NumberType::I8),
    ("i2", NumberType::I16),
    ("i4", NumberType::I32),
    ("i8", NumberType::I64),
    ("u1", NumberType::U8),
    ("u2", NumberType::U16),
    ("u4", NumberType::U32),
    ("u8", NumberType::U64),
    ("f2", NumberType::F16),
    ("V2", NumberType::Bf16),
    ("f4", NumberType::F32),
    ("f8", NumberType::F64),
    ("b1", NumberType::U8),
    // The floats of 8 bits.
    ("V1", NumberType::U8),
    ("f1", NumberType::U8),
];

struct Header<'h> {
    /// Such as `<f4`. `None` for the list of a struct's fields.
    descr: Option<&'h str>,
    is_fortran_order: bool,
    shape: Vec<usize>,
}

/// The header, and the data that follows it.
fn split(file: &[u8]) -> Option<(Header<'_>, &[u8])> {
    let (&[major, _], rest) = file.strip_prefix(MAGIC)?.split_first_chunk()?;
    let (length, rest) = match major {
        1 => rest.split_first_chunk().map(|(&length, rest)| (u16::from_le_bytes(length).into(), rest))?,
        2 | 3 => rest.split_first_chunk().map(|(&length, rest)| (u32::from_le_bytes(length), rest))?,
        _ => return None,
    };
    let (text, data) = rest.split_at_checked(length as usize)?;
    let text = str::from_utf8(text).ok()?;
    const QUOTES: [char; 2] = ['\'', '"'];
    let after = |key| Some(text.split_once(key)?.1.strip_prefix(QUOTES)?.trim_start().strip_prefix(':')?.trim_start());
    let sizes = after("shape")?.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
    // Python 2 wrote an `L` behind each.
    let shape = sizes.filter(|size| !size.is_empty()).map(|size| size.trim_end_matches('L').parse().ok());
    let order = after("fortran_order")?;
    let header = Header {
        descr: after("descr")?.strip_prefix(QUOTES).and_then(|rest| rest.split(QUOTES).next()),
        is_fortran_order: ["False", "True"].iter().position(|word| order.starts_with(word))? == 1,
        shape: shape.collect::<Option<_>>()?,
    };
    Some((header, data))
}

/// The array is the one that numpy would show, whatever the order of its bytes and of its axes in the file.
pub fn read(file: &[u8]) -> Result<Array, String> {
    let (header, data) = split(file).ok_or("it has no sound .npy header")?;
    let descr = header.descr.ok_or("it holds structs; save them as `array.view(numpy.uint8)`")?;
    let (code, is_complex) = match descr.trim_start_matches(['<', '>', '|', '=']) {
        "c8" => ("f4", true),
        "c16" => ("f8", true),
        code => (code, false),
    };
    let found = CODES.iter().find(|row| row.0 == code);
    let &(_, ty) = found.ok_or_else(|| format!("its type `{descr}` is not one of a GPU's numbers"))?;
    let mut shape = header.shape.clone();
    if is_complex {
        shape.push(2);
    }
    if size_in_bytes(ty, &shape) != Some(data.len()) {
        return Err(format!("its {} bytes of data are not what the shape {:?} needs", data.len(), header.shape));
    }
    let mut bytes = match header.is_fortran_order {
        true => transpose(data, &header.shape, ty.size() << u8::from(is_complex)),
        false => data.to_vec(),
    };
    if descr.starts_with('>') {
        bytes.chunks_exact_mut(ty.size()).for_each(<[u8]>::reverse);
    }
    Ok(Array { ty: Some(ty), shape, bytes })
}

/// From the first index running fastest to the last.
fn transpose(data: &[u8], shape: &[usize], size: usize) -> Vec<u8> {
    let axes: Vec<_> = shape.iter().copied().filter(|&count| count > 1).collect();
    let mut bytes = Vec::with_capacity(data.len());
    for position in 0..data.len() / size {
        let mut rest = position;
        let mut source = 0;
        for &count in axes.iter().rev() {
            source = source * count + rest % count;
            rest /= count;
        }
        bytes.extend(&data[source * size..][..size]);
    }
    bytes
}

/// The array's bytes follow it in a file.
pub fn npy_header(array: &Array) -> Vec<u8> {
    let ty = array.element_type();
    let code = CODES.iter().find(|row| row.1 == ty).map_or("u1", |row| row.0);
    let order = if ty.size() == 1 || code == "V2" { '|' } else { '<' };
    let sizes: Vec<_> = array.shape.iter().map(usize::to_string).collect();
    let shape = sizes.join(", ") + if sizes.len() == 1 { "," } else { "" };
    let text = format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape}), }}");
    let start = MAGIC.len() + 4;
    let length = (start + text.len() + 1).next_multiple_of(ALIGNMENT) - start;
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), format!("{text:0$}\n", length - 1).as_bytes()].concat()
}
