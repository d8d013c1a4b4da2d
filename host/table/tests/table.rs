//! Tables as spreadsheets save them and as people type them.

use fumehood_table::{Fault, Row, SEPARATORS, Table};

fn find(text: &str) -> Table<'_> {
    let lacks =
        |row: &Row| ["q", "a"].iter().filter(|name| !row.cells().any(|c| c == **name)).count();
    Table::find(text, SEPARATORS, lacks)
}

/// The first column, or the line that is refused.
fn questions(text: &str) -> Result<Vec<String>, usize> {
    let rows: Result<Vec<Row>, Fault> = find(text).body().and_then(Iterator::collect);
    Ok(rows.map_err(|fault| fault.line)?.iter().map(|row| row.cell(0).to_owned()).collect())
}

/// The respelled cells of a column in a semicolon file, or the line that is refused.
fn column(cells: &[&str]) -> Result<Vec<String>, usize> {
    let text = cells.iter().fold("q;a\n".to_owned(), |text, cell| text + "x;" + cell + "\n");
    let numbers = find(&text).notation().column(1);
    (2..)
        .zip(cells)
        .map(|(line, cell)| numbers.respell(cell).map(String::from).or(Err(line)))
        .collect()
}

#[test]
fn every_layout_gives_the_same_rows() {
    for text in [
        "q,a\n\"1, 2\",x\n3,y",
        "q|a\r\n1, 2|x\r\n\r\n3|y\r\n",
        "Problems, by topic;\n\nq;a;\n1, 2;x;\n;;\n 3;y;\n",
        "\"Draft\n,,\n q\ta \n1, 2\tx\nq\ta\n3\ty\n",
        "sep=:\r\nq:a\n1, 2:x\n3:y\n",
        "q,\"a long\nname\",a\n\"1, 2\",,x\n3,,y\n",
    ] {
        assert_eq!(questions(text), Ok(vec!["1, 2".into(), "3".into()]), "{text}");
    }
    assert_eq!(questions(" \n"), Ok(vec![]));
}

#[test]
fn a_table_with_unknown_names_starts_below_its_titles() {
    for (text, line, first) in [
        ("Results, final;;\nname;x\na;1,5\nb;2\n", 2, "name"),
        ("sep=;\nname;x,y\na,b;1,5\n", 2, "name"),
        ("name\na\n1\n", 1, "name"),
        ("1\n2,3\n", 1, "1"),
    ] {
        let header = Table::guess(text, SEPARATORS).header().unwrap();
        assert_eq!((header.line, header.cell(0)), (line, first), "{text}");
    }
}

#[test]
fn a_quotation_mark_swallows_no_row() {
    for typed in [["\"Halve it.", "7\" long?"], ["\"Halve it.", "No"], ["\"Go\" he said", "\""]] {
        let text = format!("q\ta\n{}\t1\n{}\t2\n", typed[0], typed[1]);
        assert_eq!(questions(&text).unwrap(), typed);
    }
    // As a spreadsheet saves cells that have a line end, a tab or a quotation mark.
    let saved = "q\ta\n\"x\n\ty\"\t1\n\"7\"\" long\" \t2\n";
    assert_eq!(questions(saved).unwrap(), ["x\n\ty", "7\" long"]);
    assert_eq!(questions(&format!("{saved}\"stray\t3\n")), Err(2));
    assert_eq!(questions("q\ta\nx\t0\n\"Halve it.\t1\nIt is 7\"\t2\n"), Err(3));

    assert_eq!(questions("q,a\n\"Go\" he said,1\n7\",2").unwrap(), ["\"Go\" he said", "7\""]);
    assert_eq!(questions("q,a\n\n\"Halve it.,1\nIt is 7\" long,2\n"), Err(3));
    assert_eq!(questions("a;q\n1;x\n2;\"cut sh"), Err(3));
}

#[test]
fn a_fault_names_its_line_and_its_fix() {
    for (text, line, words) in [
        ("Title\r\n\r\nq,a\r\n\"x\r\n\",1\r\n\r\n,\r\ny,2,3\r\n", 8, "3 cells, and the header 2"),
        ("q,a\rx,1\r", 1, "LF or CRLF"),
        ("Title\rq,a\rx,1\r", 1, "LF or CRLF"),
        ("q,a\nx,1\n\u{feff}q,a\n", 3, "byte order mark"),
        (&format!("q,a\nx{}", ",".repeat(20_000)), 2, "16384 cells"),
        (&format!("q,a\n{}\nx,1", "€".repeat(12 << 20)), 2, "32MiB"),
    ] {
        let fault = find(text).body().and_then(Iterator::collect::<Result<Vec<_>, _>>).unwrap_err();
        assert!(fault.line == line && fault.to_string().contains(words), "{fault:?}");
    }
}

#[test]
fn the_other_numbers_settle_a_decimal_mark() {
    let numbers = ["1,5", "-0,125", "1.234,50", "1 234,5", "2,500E-03", "12,5 %", "1,234", "−7"];
    let read = ["1.5", "-0.125", "1234.50", "1234.5", "2.500E-03", "12.5 %", "1.234", "-7"];
    assert_eq!(column(&numbers).unwrap(), read);
    let texts = ["1, 5", "1,2,3", "100,200,300", "(1,5)", "x=1,5", "1,5e", "192.168.100.200"];
    for kept in [&texts[..], &["1.5", "1.234"]] {
        assert_eq!(column(kept).unwrap(), kept);
    }
    for ambiguous in
        [["7", "1,234"], ["7", "1.234"], ["2.5", "1,5"], ["1,5", "1.234"], ["1,5", "1.234.567"]]
    {
        assert_eq!(column(&ambiguous), Err(3), "{ambiguous:?}");
    }
}

#[test]
fn thousands_are_grouped_with_any_space() {
    for space in [" ", "\u{a0}", "\u{202f}", "\u{2009}", "\u{2007}", "'", "’"] {
        let cells = ["1_500", "-12_345_678", "1_500,25", "1_500.25", "2_000 €"];
        let cells = cells.map(|cell| cell.replace('_', space));
        let read = column(&[&cells[0], &cells[1], &cells[2]]);
        assert_eq!(read.unwrap(), ["1500", "-12345678", "1500.25"]);
        assert_eq!(column(&[&cells[3], &cells[4]]).unwrap(), ["1500.25", "2000 €"]);
    }
    let kept = ["1 50", "1 2 3", "1 22 333", "1234 567", "0 500", "1 500 apples"];
    assert_eq!(column(&kept).unwrap(), kept);
    assert_eq!(fumehood_table::Numbers::POINT.number("12,34,567.5").unwrap(), "1234567.5");
}

#[test]
fn no_short_text_panics_or_gets_a_line_that_it_lacks() {
    const MARKS: [&str; 8] = ["\"", "\t", ",", "\n", "\r", "é", " ", "\u{feff}"];
    for code in 0..MARKS.len().pow(4) {
        let text: String = (0..4).map(|place| MARKS[code >> (3 * place) & 7]).collect();
        for table in [find(&text), Table::guess(&text, b"\t,"), Table::new(&text, b' ')] {
            for row in table.rows() {
                let line = row.map_or_else(|fault| fault.line, |row| row.line);
                assert!((1..=text.split('\n').count()).contains(&line), "{text:?}");
            }
        }
    }
}
