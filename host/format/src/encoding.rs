//! Canonical MessagePack: one spelling for each value, so that equal records have equal ids.
//!
//! Structs are maps keyed by field name. rmp-serde writes fields in the order of their declaration,
//! so every hashed struct declares its fields sorted by name; a test holds them to it.

use serde::Serialize;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor,
};

/// The largest record or receipt that is read.
pub const MAX_ENCODED: u64 = 128 << 20;

/// The most values in one encoding, in one of its arrays and in one of its maps. A value may take a
/// byte there and dozens in memory. A run's quotas keep its record below all three.
const MAX_VALUES: usize = 16_000_000;
const MAX_ITEMS: usize = 4_000_000;
const MAX_ENTRIES: usize = 1_100_000;

/// The one spelling of a value.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("records hold only what MessagePack can")
}

/// Decodes bytes, and refuses any that [`encode`] would not have written.
pub fn decode<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    if bytes.len() > MAX_ENTRIES {
        let mut left = MAX_VALUES;
        let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes);
        deserializer.set_max_depth(32);
        Counter(&mut left).deserialize(&mut deserializer).map_err(|error| error.to_string())?;
    }
    let value: T = rmp_serde::from_slice(bytes).map_err(|error| error.to_string())?;
    if encode(&value) != bytes {
        return Err("it is not in canonical form".to_owned());
    }
    Ok(value)
}

/// Walks an encoding without keeping any of it, and refuses one with too many parts.
struct Counter<'a>(&'a mut usize);

impl Counter<'_> {
    fn count<E: de::Error>(&mut self, values: usize) -> Result<(), E> {
        let left = self.0.checked_sub(values);
        *self.0 = left.ok_or_else(|| E::custom("it has more parts than any run can make"))?;
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Counter<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Counter<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a value of a record")
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        Ok(())
    }

    fn visit_bytes<E>(self, _: &[u8]) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        self.count(items.size_hint().filter(|length| *length <= MAX_ITEMS).unwrap_or(usize::MAX))?;
        while items.next_element_seed(Counter(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        let length = entries.size_hint().filter(|length| *length <= MAX_ENTRIES);
        self.count(length.map_or(usize::MAX, |length| 2 * length))?;
        while entries.next_key_seed(Counter(self.0))?.is_some() {
            entries.next_value_seed(Counter(self.0))?;
        }
        Ok(())
    }
}

/// Fields at their default are left out, so a field added later changes no earlier id.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests {
    use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

    use super::*;
    use crate::{Record, testing};

    /// Any JSON whose every object has its keys in byte order.
    struct Sorted;

    impl<'de> Deserialize<'de> for Sorted {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_any(Sorted)
        }
    }

    impl<'de> Visitor<'de> for Sorted {
        type Value = Self;
        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("no nulls, floats or negative numbers")
        }
        fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
            Ok(self)
        }
        fn visit_u64<E>(self, _: u64) -> Result<Self, E> {
            Ok(self)
        }
        fn visit_str<E>(self, _: &str) -> Result<Self, E> {
            Ok(self)
        }
        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
            while items.next_element::<Sorted>()?.is_some() {}
            Ok(self)
        }
        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
            let mut keys = Vec::new();
            while let Some((key, Sorted)) = entries.next_entry::<String, _>()? {
                keys.push(key);
            }
            assert!(keys.is_sorted(), "{keys:?}");
            Ok(self)
        }
    }

    #[test]
    fn every_map_is_sorted() {
        let (record, receipt) = testing::every_field();
        let text = serde_json::to_string(&(record, receipt)).unwrap();
        serde_json::from_str::<Sorted>(&text).unwrap();
    }

    #[test]
    fn more_parts_than_a_run_can_make_are_refused() {
        let (mut record, _) = testing::every_field();
        record.request.args = vec![String::new(); 2_000_000];
        assert_eq!(decode::<Record>(&encode(&record)), Ok(record));

        let hundred_million = [&[0xdd][..], &100_000_000u32.to_be_bytes(), &[0xa0; 2_000_000]];
        let error = decode::<Vec<String>>(&hundred_million.concat()).unwrap_err();
        assert!(error.contains("more parts"), "{error}");
    }

    #[test]
    fn other_spellings_are_refused() {
        let (record, _) = testing::every_field();
        let bytes = encode(&record);
        assert_eq!(decode::<Record>(&bytes), Ok(record.clone()));

        let trailing = [bytes.as_slice(), &[0]].concat();
        let long_header = [&[0xde, 0, 3], &bytes[1..]].concat();
        let positional = rmp_serde::to_vec(&record).unwrap();
        for other in [trailing, long_header, positional] {
            assert!(decode::<Record>(&other).is_err());
        }
    }
}
