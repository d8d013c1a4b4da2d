//! Reasoning that a server has left in a reply's text.

/// A reply's leading `<think>` block, and the rest. One that is never closed has no rest.
pub fn split_thinking(text: &str) -> (&str, &str) {
    let Some(opened) = text.trim_start().strip_prefix("<think>") else { return ("", text) };
    let (thinking, said) = opened.split_once("</think>").unwrap_or((opened, ""));
    (thinking.trim(), said.trim_start())
}
