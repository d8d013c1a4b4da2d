//! `yes`.

use crate::call::{Call, Result};
use crate::streams;

const PIECE: usize = 4096;
/// How many pieces are written where the reader cannot start until `yes` has ended.
const BOUNDED_PIECES: usize = 256;

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let line = if call.args.is_empty() { "y\n".to_owned() } else { call.args.join(" ") + "\n" };
    let piece = line.repeat(PIECE.div_ceil(line.len()));
    if streams::is_redirected() {
        call.print(piece.repeat(BOUNDED_PIECES));
        return Err(
            "stopped after 1 MiB, since no pipe can stop it in a script with `exec >`".into()
        );
    }
    loop {
        call.stdout.write(piece.as_bytes()).await?;
    }
}
