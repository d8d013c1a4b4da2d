//! `cmp`.

use crate::call::{Call, Result};
use crate::options::Options;

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "s|silent|quiet")?;
    let names = match options.operands.as_slice() {
        [first] => [first.as_str(), "-"],
        [first, second] => [first.as_str(), second],
        _ => return Err("give two files".into()),
    };
    let first = call.read(names[0]).await?;
    let second = call.read(names[1]).await?;
    if first == second || options.has("s") {
        return Ok((first != second).into());
    }
    let shared = first.iter().zip(&second).take_while(|(a, b)| a == b).count();
    if shared == first.len().min(second.len()) {
        call.warn(format!(
            "EOF on {} after byte {shared}",
            names[usize::from(shared < first.len())]
        ))
        .await?;
    } else {
        let line = memchr::memchr_iter(b'\n', &first[..shared]).count() + 1;
        call.print(format!("{} {} differ: byte {}, line {line}\n", names[0], names[1], shared + 1));
    }
    Ok(1)
}
