//! What an executable file is, by its first bytes.

use crate::files::base_name;

pub(super) enum Executable {
    Wasm,
    /// Machine code, for Linux or macOS.
    Native,
    /// A script, for the command that these words start.
    Script(Vec<String>),
}

impl Executable {
    pub(super) fn of(content: &[u8]) -> Self {
        match content {
            [0, b'a', b's', b'm', ..] => Self::Wasm,
            [0x7f, b'E', b'L', b'F', ..] | [0xcf, 0xfa, 0xed, 0xfe, ..] => Self::Native,
            _ => Self::Script(Self::shebang(content).unwrap_or_else(|| vec!["bash".to_owned()])),
        }
    }

    /// The words of a `#!` line, without `env` and without the interpreter's folder.
    fn shebang(content: &[u8]) -> Option<Vec<String>> {
        let line = content.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
        let line = String::from_utf8_lossy(line);
        let mut words =
            line.split_whitespace().skip_while(|word| base_name(word) == "env" || *word == "-S");
        let interpreter = base_name(words.next()?);
        Some([interpreter].into_iter().chain(words).map(str::to_owned).collect())
    }
}
