//! Reads tables as spreadsheets save them and as people type them.
//!
//! A [`Table`] finds the separator and the header below any titles, and splits the rows so that a
//! stray quotation mark loses none. A [`Notation`] settles what the marks in its numbers mean.
//!
//! ```
//! use fumehood_table::{SEPARATORS, Table};
//!
//! let text = "Prices, in euros\nitem;price\ntea;1 200,5\n;\n";
//! let lacks = |row: &fumehood_table::Row| usize::from(!row.cells().any(|name| name == "price"));
//! let table = Table::find(text, SEPARATORS, lacks);
//! let rows = table.body()?.collect::<Result<Vec<_>, _>>()?;
//! assert_eq!((rows.len(), rows[0].line), (1, 3));
//! assert_eq!(table.notation().column(1).respell(rows[0].cell(1)).unwrap(), "1200.5");
//! # Ok::<(), fumehood_table::Fault>(())
//! ```

mod numbers;
mod records;
mod row;
mod table;

pub use numbers::{Ambiguous, Notation, Numbers};
pub use row::{Fault, Row};
pub use table::{MAX_COLUMNS, SEPARATORS, Table};
