//! The forms that a trajectory may take, and those that it may not.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::{CSV, JSON, SCENE, TWIN, assert_fails, assert_passes, replay};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    CSV.lines().enumerate().map(|(index, line)| change(index, line) + "\n").collect()
}

/// The example's rows, as JSON objects with their joints between `open` and `close`.
fn records(open: &str, close: &str) -> Vec<String> {
    let rows: Vec<Vec<&str>> = CSV.lines().map(|line| line.split(',').collect()).collect();
    let record = |row: &Vec<&str>| {
        let joints =
            rows[0].iter().zip(row).skip(1).map(|(name, value)| format!("\"{name}\":{value}"));
        format!("{{\"time\":{},{open}{}{close}}}", row[0], joints.collect::<Vec<_>>().join(","))
    };
    rows[1..].iter().map(record).collect()
}

#[test]
fn every_form_gives_the_same_verdict() {
    let expected = replay(TWIN, SCENE, CSV).unwrap();
    assert_passes(&expected);
    let texts = [
        JSON.to_owned(),
        JSON.replace("start\": 1.5", "start\": {\"sec\": 1, \"nanosec\": 500000000}"),
        JSON.replace("start\": 2", "start\": {\"secs\": 2, \"nsecs\": 0}, \"velocities\": []"),
        format!("[{}]", records("\"joints\":{", "}").join(",")),
        records("", "").join("\n"),
        format!("\u{feff}{}\r\n,,\r\n \r\n", CSV.replace('\n', "\r\n")),
        format!("Pick and place\n# time in seconds\n\n{CSV}# done\n"),
        format!("sep=;\n{}", CSV.replace(',', ";").replace('.', ",")),
        format!("# {}", CSV.replace(',', "  ")),
        CSV.replace(',', "\t"),
        CSV.replace(',', " , "),
        CSV.to_uppercase(),
        CSV.replace("time", "Time (s)").replace("_lift", "_lift [m]"),
        each_line(|_, line| format!("\"{}\",", line.replace(',', "\",\""))),
        each_line(|_, line| line.rsplit(',').collect::<Vec<_>>().join(",")),
        each_line(|row, line| if row == 0 { format!(",{line}") } else { format!("{row},{line}") }),
        each_line(|row, line| if row == 0 { line.into() } else { format!("170000000{line}") }),
    ];
    let utf16 = format!("\u{feff}{CSV}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([gzip(CSV), utf16]) {
        assert_eq!(replay(TWIN, SCENE, &bytes).unwrap(), expected, "{}", bytes.escape_ascii());
    }
    assert_eq!(replay(gzip(TWIN), gzip(&format!("\u{feff}{SCENE}")), CSV).unwrap(), expected);
}

#[track_caller]
fn assert_malformed(trajectory: impl AsRef<[u8]>, line: usize, message: &str) {
    let verdict = replay(TWIN, SCENE, trajectory).unwrap();
    assert_fails(&verdict, "malformed", line, message);
    assert_eq!(verdict.score, Some(0.0));
}

#[test]
fn an_empty_trajectory_fails() {
    let header = CSV.lines().next().unwrap();
    let no_points = format!("{}[]}}", JSON.split_once("[\n").unwrap().0);
    for text in ["", " \n", "[]", header, &no_points] {
        assert_malformed(text, 1, "no samples");
    }
    assert_malformed("{}", 1, "expected a sample");
    assert_malformed("null", 1, "no header");
}

#[test]
fn only_finite_numbers_are_values() {
    for word in ["NaN", "-nan", "inf", "-Infinity", "1e999", "1e11", "", "null", "true", "#N/A"] {
        assert_malformed(CSV.replace("0.15,1.5708", &format!("{word},1.5708")), 4, "");
        assert_malformed(CSV.replace("\n3,", &format!("\n{word},")), 6, "");
        assert_malformed(JSON.replace("0.15, 1.5708", &format!("{word}, 1.5708")), 6, "");
        assert_malformed(JSON.replace("start\": 3", &format!("start\": {word}")), 8, "");
    }
}

#[test]
fn time_must_rise() {
    for time in ["1.5", "1.4", "-2"] {
        assert_malformed(CSV.replace("\n2,", &format!("\n{time},")), 5, "must rise");
        assert_malformed(JSON.replace("start\": 2", &format!("start\": {time}")), 7, "must rise");
    }
}

#[test]
fn every_joint_is_given_once_in_every_sample() {
    let with = |name: &str, value: &str| {
        each_line(|row, line| format!("{line},{}", if row == 0 { name } else { value }))
    };
    assert_malformed(each_line(|_, line| line.rsplit_once(',').unwrap().0.into()), 1, "missing");
    assert_malformed(with("left_lift", "0"), 1, "\"left_lift\" is given twice");
    assert_malformed(JSON.replace("left_lift", "tail"), 2, "no joint \"tail\"");
    assert_malformed(with("left_grip", "0.03"), 2, "is held at 0.02");
    assert_malformed(with("left_grip_mirror", "0.02"), 2, "mimics \"left_grip\"");
    assert_passes(&replay(TWIN, SCENE, with("left_grip_mirror", "-0.02")).unwrap());
    assert_malformed(CSV.replace("left_elbow", "left_elbow (deg)"), 1, "no joint");
    assert_malformed(CSV.replace("\n3,0,", "\n3,"), 6, "\"right_wrist\" needs a number");
    assert_malformed(CSV.replace("\n3,", "\n3,0,"), 6, "10 cells, and the header 9");
    assert_malformed(JSON.replace("3, \"positions\": [0,", "3, \"positions\": ["), 8, "7 values");
    let lines = records("", "").join("\n");
    assert_malformed(lines.replace("\"left_lift\":0.15,", ""), 3, "missing: \"left_lift\"");
    assert_malformed(lines.replace(":0.15,", ":9,\"left_lift\":0.15,"), 3, "given twice");
}

#[test]
fn no_sample_can_hide() {
    let wild = "0.5,9,9,9,9,9,9,9,9";
    assert_malformed(format!("{wild}\n{CSV}"), 1, "no header");
    assert_malformed(CSV.replace("\n1,", &format!("\r{wild}\n1,")), 2, "LF or CRLF");
    assert_malformed(format!("# log\n{CSV}").replace('\n', "\r"), 1, "LF or CRLF");
    assert_malformed([CSV.as_bytes(), b"# caf\xe9\n"].concat(), 7, "save it as UTF-8");
    assert_malformed(format!("{CSV}# a,\"\n{wild}\n\"\n"), 7, "runs over lines");
    assert_malformed(format!("{JSON}{JSON}"), 11, "more after the end");
    assert_malformed(JSON.replace("\"points\"", "\"points\": [], \"points\""), 3, "given twice");
    assert_malformed(JSON.replace("start\": 3", "start\": 3, \"t\": 9"), 8, "two times");
    assert_malformed(&JSON[..JSON.len() - 3], 9, "invalid JSON");
    let packed = gzip(CSV);
    assert_malformed(&packed[..packed.len() - 4], 1, "gzip");
}

#[test]
fn an_oversized_trajectory_is_refused() {
    assert_malformed(format!("{CSV}{}", ",".repeat((1 << 20) + 1)), 7, "limit of 1 MiB");
    assert_malformed(format!("[{}0]", "0,".repeat(1_000_000)), 1, "limit of 1000000 members");
    assert_malformed("[".repeat(100_000), 1, "invalid JSON");
}
