//! `yes`.

use crate::call::{Call, Result};

const PIECE: usize = 4096;
/// How many pieces are written where the reader cannot start until `yes` has ended.
const BOUNDED_PIECES: usize = 256;

pub(super) async fn endless(call: &mut Call<'_>) -> Result<u8> {
    let piece = piece(call.args);
    loop {
        call.shell.stdout.write_all(piece.as_bytes()).await?;
    }
}

pub(super) async fn bounded(call: &mut Call<'_>) -> Result<u8> {
    call.print(piece(call.args).repeat(BOUNDED_PIECES));
    Err("stopped after 1 MiB, since this script's pipelines run one stage at a time".into())
}

fn piece(args: &[String]) -> String {
    let line = if args.is_empty() { "y\n".to_owned() } else { args.join(" ") + "\n" };
    line.repeat(PIECE.div_ceil(line.len()))
}
