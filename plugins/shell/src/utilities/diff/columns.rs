//! diff's format with the two texts side by side.

const TAB: usize = 8;
/// The least room between the two columns.
const GUTTER: usize = 3;

pub(super) struct Columns {
    /// The width of each.
    width: usize,
    second_start: usize,
    pub(super) shows_common: bool,
}

impl Columns {
    pub(super) fn new(total: usize, shows_common: bool) -> Self {
        let start = (total + TAB + GUTTER) / (2 * TAB) * TAB;
        let width = start.saturating_sub(GUTTER).min(total.saturating_sub(start));
        Self { width, second_start: if width > 0 { start } else { total }, shows_common }
    }

    pub(super) fn write(
        &self,
        old: Option<&[u8]>,
        mark: u8,
        new: Option<&[u8]>,
        out: &mut Vec<u8>,
    ) {
        let mut column = self.write_half(old.unwrap_or_default(), out);
        if mark != b' ' {
            column =
                move_to(column, (self.width + self.second_start).saturating_sub(1) / 2, out) + 1;
            out.push(mark);
        }
        if let Some(new) = new.filter(|new| *new != b"\n") {
            move_to(column, self.second_start, out);
            self.write_half(new, out);
        }
        out.push(b'\n');
    }

    /// Writes as much of a line as fits, and returns its width.
    fn write_half(&self, line: &[u8], out: &mut Vec<u8>) -> usize {
        let mut column = 0;
        for &byte in line.strip_suffix(b"\n").unwrap_or(line) {
            let next = match byte {
                b'\t' => (column + 1usize).next_multiple_of(TAB),
                // The rest of a character.
                0x80..0xC0 => column,
                _ => column + 1,
            };
            if next + usize::from(byte == b'\t') > self.width {
                break;
            }
            out.push(byte);
            column = next;
        }
        column
    }
}

fn move_to(mut column: usize, end: usize, out: &mut Vec<u8>) -> usize {
    while (column + 1).next_multiple_of(TAB) <= end {
        out.push(b'\t');
        column = (column + 1).next_multiple_of(TAB);
    }
    out.extend(std::iter::repeat_n(b' ', end.saturating_sub(column)));
    end
}
