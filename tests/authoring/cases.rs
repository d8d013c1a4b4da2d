//! `test`, on plugins that are already built.

use std::fs;

use super::failures;
use crate::common::{Lab, Output, probe};

fn test(lab: &Lab, options: &[&str]) -> Output {
    Output::of(lab.command(&["test", "--guest", probe()]).args(options))
}

#[test]
fn each_way_to_miss_an_expectation_is_reported() {
    let lab = Lab::new();
    lab.write("data/a.txt", "mounted").write(
        "cases.toml",
        r#"tool = "steps"
        case = [
            { name = "grants", input.steps = ["read /data/a.txt", "tools"], mount = ["data:/data"], allow-tool = ["metamath"], output = ["mounted", ["metamath_check", "metamath_prove"]] },
            { name = "files", tool = "echo", files.names = ["data/a.txt", { name = "a.txt", text = "" }], output.names = ["/in/names/a.txt", "/in/names.2/a.txt"] },
            { name = "a limit", input.steps = ["spin"], fuel = 100000, outcome = "out-of-fuel" },
            { name = "memory", input.steps = ["allocate 20"], memory = "10MiB", outcome = "out-of-memory" },
            { name = "over budget", input.steps = ["work 100000"], fuel = "100K", outcome = "ok" },
            { name = "wrong output", tool = "echo", input.count = 1, output.count = 2 },
            { name = "wrong error", input.steps = ["log before", "fail one"], error = "two" },
            { name = "no error", input.steps = [], error = "" },
            { name = "no verdict", input.steps = [], verdict = "pass" },
            { name = "no file", input.steps = [], written."/out/a" = "" },
            { name = "no expectation", input.steps = [] },
            { name = "bad input", input.steps = 1, error = "" },
            { name = "bad tool", tool = "stpes", error = "" },
        ]"#,
    );
    let tested = test(&lab, &[]).expect(1).says("failed: 9 of 13 cases");
    let lines =
        tested.stdout.lines().map(|line| line.rsplit_once(" (").map_or(line, |(start, _)| start));
    insta::assert_snapshot!(lines.collect::<Vec<_>>().join("\n"));
    test(&lab, &["--case", "limit"]).expect(0).says("ok: 1 case");
    test(&lab, &["--case", "none such"]).expect(125);
    assert!(!lab.store().exists());
}

#[test]
fn cases_from_windows_read_like_any_others() {
    let lab = Lab::new();
    let cases = r#"[[case]]
name = "é"
tool = "echo"
files.names = ['data\a.txt']
input.text = '''a
b'''
output = { text = "a\nb", names = ["/in/names/a.txt"] }
"#;
    let cases = format!("\u{feff}{}", cases.replace('\n', "\r\n"));
    let wide: Vec<u8> = cases.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [cases.as_bytes(), &wide] {
        let tested = test(lab.write("data/a.txt", "").write("cases.toml", bytes), &[]).expect(0);
        assert!(tested.stdout.starts_with("ok      é ("), "{}", tested.stdout);
    }
    test(lab.write("cases.toml", b"# \xe9"), &[]).expect(125).says("save it as UTF-8");
}

#[test]
fn a_mistake_in_the_cases_has_its_line_and_column() {
    let lab = Lab::new();
    for (last_line, said) in [
        ("verdcit = 'pass'", "3:1: unknown field `verdcit`"),
        ("verdict = 'good'", "3:11: unknown variant `good`"),
        ("fuel = 'lots'", "3:8: fuel: expected a count"),
        ("mount = ['none:/a']", "3:10: cannot mount ./none"),
        ("allow-http = 'https://example.org'", "3:1: unknown field `allow-http`"),
        ("files.a = 'none.txt'", "3:7: cannot read ./none.txt"),
        ("files.a.txet = ''", "3:7: expected a path"),
        ("input = [1]", "3:9: the input must be a table"),
        ("output = 'text'", "3:10: a string here must hold JSON"),
        ("output.x = nan", "3:1: JSON has no nan"),
        ("probes.allow = ['all']", "3:17: unknown variant `all`"),
        ("[[case]]\r\nname = 'a'", "4:8: two cases are named"),
        ("error = ", "3:9: "),
    ] {
        lab.write("cases.toml", format!("\u{feff}[[case]]\r\nname = 'a'\r\n{last_line}\r\n"));
        test(&lab, &[]).expect(125).says(&format!("cases.toml:{said}"));
    }
    test(lab.write("cases.toml", "# none yet"), &[]).expect(125).says("nothing would be tested");
}

#[test]
fn a_lax_verifier_is_caught_unless_its_passes_are_allowed() {
    let lab = Lab::new();
    lab.fixture("metamath/challenge.mm").fixture("metamath/proof.mm");
    let cases = |probes: &str| {
        let files = "files = { challenge = 'challenge.mm', submission = 'proof.mm' }";
        lab.write(
            "cases.toml",
            format!("{probes}\n[[case]]\nname = 'a'\ntool = 'prove'\nverdict = 'pass'\n{files}\n"),
        )
    };
    let failed = |probes| failures(&test(cases(probes), &["--json"]).json_lines());
    assert_eq!(failed(""), ["a: empty", "a: truncated"]);
    test(cases(""), &[]).expect(1).says("failed: 0 of 1 case and 2 of 4 probes");
    assert_eq!(failed("probes.allow = ['empty']"), ["a: truncated"]);
    let allowed = test(cases("probes.allow = ['empty', 'truncated']"), &[]).expect(0).stdout;
    assert!(allowed.contains("allowed a [probe: empty]"), "{allowed}");
    let typo = test(cases("probes.submission = 'proof'"), &[]).expect(1).stdout;
    assert!(typo.contains("set `probes.submission` to one of: challenge, submission"), "{typo}");

    super::edit(cases(""), "cases.toml", |text| text + "input.goals = ['self', 'swap']");
    lab.fumehood(&["test", "--guest", "metamath"]).expect(0).says("1 case and 4 probes");
}

#[test]
fn update_changes_what_differs_and_keeps_the_rest() {
    let lab = Lab::new();
    let before = r#"# The tool for all.
tool = "echo"

[[case]]  # first
name   = 'stale'
input = { count = 2, names = ["a", "b"] }
# Above.
output.count = 1  # beside
output.gone = true
output.names = [
    "a",  # right
    "z",  # wrong
]
fuel = 10  # too little

[[case]]
name = "new"
input.text = "two\nlines"

[[case]]
name = "null"
output = { count = 1 }

[[case]]
name = "verdict"
tool = "prove"
files = { challenge.text = "", submission.text = "" }
verdict = "fail"  # was

[[case]]
name = "a new error"
tool = "steps"
input.steps = ["fail why"]

[[case]]
name = "a crash is not accepted"
tool = "steps"
input.steps = ["panic why"]
output = []
"#;
    lab.write("cases.toml", before.replace('\n', "\r\n"));
    let updated =
        test(&lab, &["--update", "--json"]).expect(1).says("updated verdict: verdict = \"pass\"");
    assert_eq!(failures(&updated.json_lines()), ["a crash is not accepted"]);
    let after = fs::read_to_string(lab.path("cases.toml")).unwrap();
    assert_eq!(after.matches('\n').count(), after.matches("\r\n").count());
    let budget = after.split("fuel = ").nth(1).unwrap().split(' ').next().unwrap();
    insta::assert_snapshot!(after.replace(budget, "FUEL").replace('\r', ""));
    assert!(!test(&lab, &["--update"]).stderr.contains("updated"));
}

#[test]
fn junit_keeps_text_as_text() {
    let lab = Lab::new();
    lab.write(
        "cases.toml",
        r#"tool = "steps"
        case = [
            { name = "fine", input.steps = [], output = [] },
            { name = "<a b=\"&\">", input.steps = ["log ]]></x>\u001b\uffff", "fail <é>&amp;"], output = [] },
        ]"#,
    );
    assert!(!test(&lab, &["--junit", "out/junit.xml"]).expect(1).stdout.contains('\x1b'));
    lab.write(
        "read.py",
        "import json, xml.etree.ElementTree as tree
suite = tree.parse('out/junit.xml').find('testsuite')
print(json.dumps([suite.get('tests'), suite.get('failures'), [[case.get('name'), *(part.text for part in case)] for case in suite]]))",
    );
    let failed = ["<a b=\"&\">", "expected ok, got error: <é>&amp;", "]]></x>\\u{1b}\\u{ffff}\n"];
    assert_eq!(
        lab.shell("python3 read.py").json(),
        serde_json::json!(["2", "1", [["fine"], failed]])
    );
}
