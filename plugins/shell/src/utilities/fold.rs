//! `fold`. As in GNU's, each byte takes a column.

use crate::call::{Call, Result};
use crate::options::Options;

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "b|bytes s|spaces w|width= #")?;
    let width: usize = options.number("w")?.or(options.number("#")?).unwrap_or(80);
    let breaks_at_blanks = options.has("s");
    let counts_bytes = options.has("b");
    let advance = |column: usize, byte: &u8| match byte {
        _ if counts_bytes => column + 1,
        b'\t' => (column + 1).next_multiple_of(8),
        b'\r' => 0,
        8 => column.saturating_sub(1),
        _ => column + 1,
    };
    for operand in options.inputs() {
        let Some(mut input) = call.open_or_fail(&operand).await? else { continue };
        let mut line = Vec::new();
        let mut column = 0;
        while let Some(chunk) = input.chunk().await? {
            for byte in chunk {
                while byte != b'\n' && !line.is_empty() && advance(column, &byte) > width {
                    let blank = line.iter().rposition(|byte| b" \t".contains(byte));
                    let length =
                        blank.filter(|_| breaks_at_blanks).map_or(line.len(), |blank| blank + 1);
                    call.out.extend(line.drain(..length));
                    call.out.push(b'\n');
                    column = line.iter().fold(0, advance);
                }
                line.push(byte);
                column = advance(column, &byte);
                if byte == b'\n' {
                    call.out.append(&mut line);
                    column = 0;
                }
            }
            call.flush().await?;
        }
        call.print(line);
    }
    Ok(0)
}
