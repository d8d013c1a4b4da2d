//! jq's values, and its parser of JSON.

use std::borrow::Cow;
use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;

use super::ffi::{self, Jv};

/// One reference to a valid value of jq's.
pub(crate) struct Json(Jv);

/// How a value is printed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Layout {
    /// The spaces for each level, or [`Self::TAB`]. With none, a value takes one line.
    pub(crate) indent: Option<u8>,
    pub(crate) sorts_keys: bool,
    pub(crate) is_ascii: bool,
}

impl Layout {
    pub(crate) const COMPACT: Self = Self { indent: None, sorts_keys: false, is_ascii: false };
    pub(crate) const INDENTED: Self = Self { indent: Some(2), ..Self::COMPACT };
    pub(crate) const TAB: u8 = 8;

    fn flags(self) -> c_int {
        let indent = match self.indent {
            None => 0,
            Some(Self::TAB) => ffi::PRINT_PRETTY | ffi::PRINT_TAB,
            Some(spaces) => ffi::PRINT_PRETTY | (c_int::from(spaces) * ffi::PRINT_SPACE),
        };
        let sorted = if self.sorts_keys { ffi::PRINT_SORTED } else { 0 };
        let ascii = if self.is_ascii { ffi::PRINT_ASCII } else { 0 };
        indent | sorted | ascii
    }
}

impl Json {
    pub(crate) fn null() -> Self {
        Self(ffi::jv_null())
    }

    /// A string. As in jq, bytes that are not UTF-8 become U+FFFD.
    pub(crate) fn string(bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        // SAFETY: jq copies the bytes, and no slice on wasm32 is longer than an int can count.
        Self(unsafe { ffi::jv_string_sized(bytes.as_ptr(), bytes.len() as c_int) })
    }

    pub(crate) fn object<'a>(members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self(members.into_iter().fold(ffi::jv_object(), |object, (key, value)| {
            // SAFETY: these are an object, a string and a valid value, and each is given away.
            unsafe { ffi::jv_object_set(object, Self::string(key).into_raw(), value.into_raw()) }
        }))
    }

    /// Takes over what jq returned: a value, an error's value, or neither.
    ///
    /// # Safety
    ///
    /// The caller must own `raw`.
    pub(super) unsafe fn from_raw(raw: Jv) -> Option<Result<Self, Self>> {
        // SAFETY: `raw` is consumed once, and is asked for a message only if it is invalid.
        unsafe {
            if ffi::jv_get_kind(raw) != ffi::KIND_INVALID {
                Some(Ok(Self(raw)))
            } else if ffi::jv_invalid_has_msg(ffi::jv_copy(raw)) != 0 {
                Some(Err(Self(ffi::jv_invalid_get_msg(raw))))
            } else {
                ffi::jv_free(raw);
                None
            }
        }
    }

    /// Gives the reference away.
    pub(super) fn into_raw(self) -> Jv {
        ManuallyDrop::new(self).0
    }

    fn kind(&self) -> c_int {
        // SAFETY: the value is live.
        unsafe { ffi::jv_get_kind(self.0) }
    }

    pub(crate) fn is_truthy(&self) -> bool {
        !matches!(self.kind(), ffi::KIND_NULL | ffi::KIND_FALSE)
    }

    pub(super) fn as_number(&self) -> Option<f64> {
        // SAFETY: the value is a live number.
        (self.kind() == ffi::KIND_NUMBER).then(|| unsafe { ffi::jv_number_value(self.0) })
    }

    pub(crate) fn as_text(&self) -> Option<Cow<'_, str>> {
        // SAFETY: the value is a string, whose bytes do not change while this reference is held.
        let bytes = (self.kind() == ffi::KIND_STRING).then(|| unsafe {
            let length = ffi::jv_string_length_bytes(ffi::jv_copy(self.0));
            std::slice::from_raw_parts(ffi::jv_string_value(self.0), length as usize)
        });
        bytes.map(String::from_utf8_lossy)
    }

    /// The value as JSON text.
    pub(crate) fn dump(&self, layout: Layout) -> String {
        // SAFETY: the copy is given away, and the result is a string.
        let text = Self(unsafe { ffi::jv_dump_string(self.clone().into_raw(), layout.flags()) });
        text.as_text().unwrap_or_default().into_owned()
    }

    /// A string as it is, and any other value as JSON.
    pub(crate) fn raw(&self, layout: Layout) -> String {
        self.as_text().map_or_else(|| self.dump(layout), Cow::into_owned)
    }
}

impl FromIterator<Json> for Json {
    fn from_iter<Items: IntoIterator<Item = Self>>(items: Items) -> Self {
        Self(items.into_iter().fold(ffi::jv_array(), |array, item| {
            // SAFETY: these are an array and a valid value, and both are given away.
            unsafe { ffi::jv_array_append(array, item.into_raw()) }
        }))
    }
}

impl Clone for Json {
    fn clone(&self) -> Self {
        // SAFETY: the value is live.
        Self(unsafe { ffi::jv_copy(self.0) })
    }
}

impl Drop for Json {
    fn drop(&mut self) {
        // SAFETY: this reference is owned, and is not used again.
        unsafe { ffi::jv_free(self.0) }
    }
}

/// The JSON values in a text, or jq's messages about what is not JSON.
pub(crate) struct Parser<'a> {
    parser: *mut c_void,
    /// What the parser has not been given yet, or `None` once it has been told of the end.
    rest: Option<&'a [u8]>,
    /// How many line breaks it has been given.
    pub(crate) lines: usize,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self { parser: ffi::jv_parser_new(0), rest: Some(text), lines: 0 }
    }

    /// Gives the parser the piece that the `jq` command would, so that lines are counted alike.
    fn feed(&mut self, rest: &'a [u8]) {
        const MAX_PIECE: usize = 4091;
        let most = rest.len().min(MAX_PIECE);
        let line_break = rest[..most].iter().position(|&byte| byte == b'\n');
        let (piece, after) = rest.split_at(line_break.map_or(most, |index| index + 1));
        self.lines += usize::from(line_break.is_some());
        self.rest = (!piece.is_empty()).then_some(after);
        let more = c_int::from(self.rest.is_some());
        // SAFETY: the parser has used up its last piece, and this one outlives it.
        unsafe { ffi::jv_parser_set_buf(self.parser, piece.as_ptr(), piece.len() as c_int, more) }
    }
}

impl Iterator for Parser<'_> {
    type Item = Result<Json, String>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            // SAFETY: the parser is live.
            if unsafe { ffi::jv_parser_remaining(self.parser) } == 0 {
                self.feed(self.rest?);
            }
            // SAFETY: the parser is live, and its result is the caller's.
            if let Some(parsed) = unsafe { Json::from_raw(ffi::jv_parser_next(self.parser)) } {
                return Some(parsed.map_err(|message| message.raw(Layout::COMPACT)));
            }
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: the parser is live, and is not used again.
        unsafe { ffi::jv_parser_free(self.parser) }
    }
}
