use std::io::Write;

use super::*;
use crate::{Failure, Role, Verdict};

const CLEAN: &str = "task_id,trial,verifier_passed,input_tokens,wall_clock_hours,notes
café,1,true,1200,0.5,
café,2,false,,1.125,\"a, b; \"\"c\"\"\"
";

fn trials(bytes: impl AsRef<[u8]>) -> Vec<Trial> {
    read("f", bytes.as_ref()).unwrap().trials
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    read("f", bytes.as_ref()).unwrap_err().to_string()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn every_way_of_saving_reads_the_same() {
    let clean = trials(CLEAN);
    assert_eq!((clean[0].input_tokens, clean[1].input_tokens), (Some(1200), None));
    assert_eq!(clean[1].wall_clock_hours, Some(1.125));
    assert_eq!(clean[1].notes.as_deref(), Some("a, b; \"c\""));
    let marked = format!("\u{feff}{CLEAN}");
    let lines: Vec<String> = clean.iter().map(|t| serde_json::to_string(t).unwrap()).collect();
    let (header, body) = CLEAN.split_once('\n').unwrap();
    let variants: [Vec<u8>; 15] = [
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        gzip(marked.as_bytes()),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', ",,\n").into(),
        CLEAN.trim_end().into(),
        format!("[draft] \"Results,,,\n,,,\n{header}\n\n,,,,,\n# a note\n{header}\n{body}").into(),
        "sep=;\n;Task ID;Trial;Verifier Passed;Input tokens;wallClockHours;Notes\n\
         ;café;1;WAHR;1.200;0,5;\n;café;2,0;FALSCH;N/A;1,125;\"a, b; \"\"c\"\"\"\n"
            .into(),
        "task_id\ttrial\tverifier_passed\tinput_tokens\twall_clock_hours\tnotes\n\
         café\t1\tTRUE\t1\u{a0}200\t5,0E-01\n café \t2\t0\t\t1,125\ta, b; \"c\"\n"
            .into(),
        CLEAN.replace("1200", "\"1,200\"").into(),
        CLEAN.replace("1200", "1200.0").into(),
        format!("\u{feff}{}\r\n\r\n", lines.join("\r\n")).into(),
        serde_json::to_string_pretty(&clean).unwrap().into(),
        lines.join("\n").replace("1200", "\"1200\",\"cost\":null").replace("true", "1").into(),
    ];
    for variant in variants {
        assert_eq!(trials(&variant), clean, "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn the_rest_of_the_file_settles_a_decimal_mark() {
    let hours = |separator: &str, cells: &[&str]| {
        let rows: String = cells.iter().map(|cell| format!("a|1|\"{cell}\"\n")).collect();
        let text = format!("task_id|verifier_passed|cost\n{rows}").replace('|', separator);
        read("f", text.as_bytes()).ok().and_then(|read| read.trials[0].cost)
    };
    assert_eq!(hours(";", &["1.234", "0.5"]), Some(1.234));
    assert_eq!(hours(";", &["1.234", "0,5"]), Some(1234.0));
    assert_eq!(hours(";", &["1,234", "0,5"]), Some(1.234));
    assert_eq!(hours(";", &["1,234"]), None);
    assert_eq!(hours(",", &["1.234"]), Some(1.234));
    assert_eq!(hours(",", &["$1,234", "$0.50"]), Some(1234.0));
    assert_eq!(hours(";", &["1.234,5 €"]), Some(1234.5));
    assert_eq!(hours(";", &["1.234"]), None);
    assert_eq!(hours(",", &["1,234"]), None);
    assert_eq!(hours(";", &["1,234", "0,5", "0.5"]), None);
    assert_eq!(hours(",", &["1.2.3"]), None);
}

#[test]
fn a_refusal_names_the_line_and_the_cause() {
    let table = |rows: &str| format!("Title\r\ntask_id,verifier_passed,trial,cost,notes\r\n{rows}");
    let line = |rest: &str| format!("\n{{\"task_id\":\"a\",\"verifier_passed\":true{rest}");
    let cases = [
        (String::new(), "f: it holds no trials"),
        (table(""), "f: it holds no trials"),
        ("[]".into(), "f: it holds no trials"),
        ("a,b\n1,2\n".into(), "f: no row names the columns task_id and verifier_passed"),
        ("\ntask_id,passed\n".into(), "f:2: the header has no column verifier_passed"),
        ("task_id,verifier_passed,Task ID\n".into(), "f:1: two columns are named Task ID"),
        (
            table("a,maybe,1,,\r\n"),
            "f:3: verifier_passed is \"maybe\", which is neither true nor false",
        ),
        (table("a,1,1,,\r\n\r\na,,2,,\r\n"), "f:5: verifier_passed is missing"),
        (table(",1,1,,\r\n"), "f:3: task_id is missing"),
        (table("a,1,1,NaN,\r\n"), "f:3: cost is \"NaN\", which is not a finite number"),
        (table("a,1,1,1e999,\r\n"), "f:3: cost is \"1e999\", which is not a finite number"),
        (table("a,1,1,-2,\r\n"), "f:3: cost is \"-2\", which is negative"),
        (table("a,1,1.5,,\r\n"), "f:3: trial is \"1.5\", which is not a whole number"),
        (
            table("a,1,1,,\r\nb,1,1,,\r\na,0,1,,\r\n"),
            "f:5: trial 1 of task a is a duplicate of line 3",
        ),
        (table("a,1,1,0,5,x\r\n"), "f:3: the row has 6 cells, and the header 5"),
        (table("a,1,1,,\r\nb,1,1,0,5,\r\n"), "f:4: the row has 6 cells, and the header 5"),
        (table("a,1,1,,\r\nb,1"), "f:4: the row has 2 cells, and the header 5"),
        (
            table("a,1,1,,\"x\r\nb,0,1,,\r\n"),
            "f:3: a quotation mark opens a cell and does not close it",
        ),
        (
            table("a,1,1,,\"x\r\nb,0,1,,\"y\r\n"),
            "f:3: a quotation mark opens a cell and does not close it",
        ),
        (table("a,1,1,,\r\nTotal,1,,,\r\n"), "f:4: this looks like a row of totals"),
        (CLEAN.replace('\n', "\r"), "f:1: a carriage return (CR) has no line feed after it"),
        (
            line("}\n\u{feff}{}"),
            "f:3: the record starts with a byte order mark, as where files were joined",
        ),
        (line(",\"cost\":NaN}"), "f:2: cost is NaN, which is not a finite number"),
        (line(",\"cost\":-Infinity}"), "f:2: cost is Infinity, which is not a finite number"),
        (line(",\"verifier_passed\":false}"), "f:2: verifier_passed is given twice"),
        (line(",\"failure\":\"budget\"}"), "f:2: the trial passed, and yet has a failure"),
        (format!("# results{}", line("}")), "f:2: there is other text before this JSON record"),
        (line(""), "f:2: the record is not valid JSON: EOF while parsing an object"),
        (format!("[{}", line("}")), "f:2: the array is not closed"),
        (line(",\"checks\":[{\"name\":\"c\"}]}"), "f:2: in checks: missing field `verdict`"),
        (
            line(",\"milestones_total\":2,\"milestones_passed\":3}"),
            "f:2: milestones_passed is 3, and milestones_total only 2",
        ),
        (
            line(",\"family\":\"x\"}") + &line(",\"family\":\"y\"}"),
            "f:3: task a is in another family on line 2",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(refusal(&text), expected, "{text}");
    }
    assert!(refusal(b"task_id,verifier_passed\ncaf\xe9,1\n").starts_with("f:2: it is not text in"));
    assert!(refusal(b"PK\x03\x04").contains("workbook"));
    assert!(refusal(&gzip(CLEAN.as_bytes())[..40]).contains("gzip data is damaged"));
}

#[test]
fn broken_trials_and_checks_and_strange_columns_are_kept_in_sight() {
    let text = "task_id,verifier_passed,failure,check:a,Validation: b,model\n\
                t,,Infrastructure,,undecided,x\nt,yes,,PASS,0,x\n";
    let Evaluation { trials, limitations, .. } = read("f", text.as_bytes()).unwrap();
    assert_eq!(
        (trials[0].verifier_passed, trials[0].failure),
        (false, Some(Failure::Infrastructure))
    );
    let checks: Vec<_> = trials[1].checks.iter().map(|c| (&*c.name, c.role, c.verdict)).collect();
    assert_eq!(
        checks,
        [("a", Role::Reward, Verdict::Pass), ("b", Role::Validation, Verdict::Fail)]
    );
    assert_eq!(limitations, ["These fields were not read: model."]);
}

#[test]
fn no_damage_to_a_file_panics() {
    let lines = trials(CLEAN).iter().map(|t| serde_json::to_string(t).unwrap() + "\n").collect();
    let (mut random, mut refused) = (crate::stats::Random::new(1), 0);
    for clean in [CLEAN.to_owned(), lines] {
        for _ in 0..3000 {
            let mut chars: Vec<char> = clean.chars().collect();
            let marks: Vec<char> = "\",;.\n\r{}[]:é\u{feff}0e-'#\\".chars().collect();
            for _ in 0..3 {
                let at = random.below(chars.len());
                chars[at] = marks[random.below(marks.len())];
            }
            refused += usize::from(read("f", String::from_iter(chars).as_bytes()).is_err());
        }
    }
    assert!((1000..6000).contains(&refused), "{refused}");
}
