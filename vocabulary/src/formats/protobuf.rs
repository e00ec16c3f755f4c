//! As much of the protocol buffer wire format as a SentencePiece model needs.
//!
//! A message is a run of fields. Each starts with a key that holds the field's number and its wire
//! type, and the wire type says how long the value is.

/// The key's lowest three bits are the wire type, and the rest is the field's number.
const WIRE_TYPE_BITS: u32 = 3;

// The wire types.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const LENGTH_PREFIXED: u64 = 2;
const FIXED_32: u64 = 5;

/// The fields of one message, in the order of the file.
#[derive(Default)]
pub(super) struct ProtoMessage<'a> {
    pub fields: Vec<ProtoField<'a>>,
}

pub(super) struct ProtoField<'a> {
    pub number: u64,
    pub value: ProtoValue<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum ProtoValue<'a> {
    Integer(u64),
    /// A string, a nested message or a number of fixed width.
    Bytes(&'a [u8]),
}

impl<'a> ProtoMessage<'a> {
    /// Gives `None` if the message is damaged or cut short. Nested messages stay unparsed.
    pub(super) fn parse(mut rest: &'a [u8]) -> Option<Self> {
        let mut fields = Vec::new();
        while !rest.is_empty() {
            let key = take_varint(&mut rest)?;
            let wire_type = key & ((1 << WIRE_TYPE_BITS) - 1);
            let value = take_value(&mut rest, wire_type)?;
            fields.push(ProtoField { number: key >> WIRE_TYPE_BITS, value });
        }
        Some(Self { fields })
    }

    pub(super) fn integer(&self, field_number: u64) -> Option<u64> {
        match self.first(field_number)? {
            ProtoValue::Integer(integer) => Some(integer),
            ProtoValue::Bytes(_) => None,
        }
    }

    /// The bytes of a field, which are empty if it is missing.
    pub(super) fn bytes(&self, field_number: u64) -> &'a [u8] {
        match self.first(field_number) {
            Some(ProtoValue::Bytes(bytes)) => bytes,
            _ => &[],
        }
    }

    fn first(&self, field_number: u64) -> Option<ProtoValue<'a>> {
        let field = self.fields.iter().find(|field| field.number == field_number)?;
        Some(field.value)
    }
}

fn take_value<'a>(rest: &mut &'a [u8], wire_type: u64) -> Option<ProtoValue<'a>> {
    let length = match wire_type {
        VARINT => return take_varint(rest).map(ProtoValue::Integer),
        FIXED_64 => 8,
        LENGTH_PREFIXED => usize::try_from(take_varint(rest)?).ok()?,
        FIXED_32 => 4,
        _ => return None,
    };
    rest.split_off(..length).map(ProtoValue::Bytes)
}

/// Each byte holds seven bits, lowest first, and its top bit says that another byte follows.
fn take_varint(rest: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = rest.split_off_first()?;
        value |= u64::from(byte & 0x7F) << shift;
        if byte & 0x80 == 0 {
            return Some(value);
        }
    }
    None
}
