//! SAT certificates in the sandbox: the reference verdicts, and how the cost grows.

use std::fmt::Write;
use std::fs;

use serde_json::Value;

use crate::common::{Lab, checkout, optional};

#[test]
fn every_reference_verdict_is_given() {
    let Some(data) = optional(checkout("../shared/data/sat")) else { return };
    let (lab, mount) = (Lab::new(), format!("--mount={}:/data", data.display()));
    let table = fs::read_to_string(data.join("expected.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert!(rows.len() >= 117);
    for row in rows {
        let (formula, certificate) = row[0].split_once(' ').unwrap();
        let files =
            [format!("formula=/data/{formula}"), format!("certificate=/data/{certificate}")];
        let report = lab.json(&["run", "sat", "check", &mount, "--replay", &files[0], &files[1]]);
        let verdict = if row[1] == "accept" { "pass" } else { "fail" };
        assert_eq!(report["output"]["verdict"], verdict, "{row:?}: {report}");
        assert_eq!(report["replay"], "identical");
        // A rejection must not come from mistaking the format.
        if fs::metadata(data.join(certificate)).unwrap().len() > 0 {
            let format = row[3].split('-').next().unwrap();
            assert_eq!(report["output"]["details"]["format"], format, "{row:?}");
        }
    }
}

#[test]
fn the_exit_status_tells_a_pass_from_a_failure_and_an_error() {
    let lab = Lab::new();
    lab.fixture("sat/pigeons.cnf.xz").fixture("sat/pigeons.bin.lrat").fixture("sat/roomy.cnf");
    lab.write("short.cnf", "p cnf 1 2\n1 0\n");
    let run = |formula: &str, format: &str| {
        lab.fumehood(&["run", "sat", "check", formula, "certificate=@pigeons.bin.lrat", format])
    };
    let passed = run("formula=@pigeons.cnf.xz", "format=lrat").expect(0).json();
    assert_eq!(passed["details"]["proves"], "unsatisfiable");
    assert_eq!(lab.replay_elsewhere(), "identical");
    run("formula=@roomy.cnf", "format=lrat").expect(1);
    run("formula=@short.cnf", "format=lrat").expect(2).says("short.cnf:2: the header promises");
    run("formula=@roomy.cnf", "format=frat").expect(125).says("drat");
}

#[test]
fn a_step_past_the_limit_is_undecided() {
    let lab = Lab::new();
    lab.fixture("sat/roomy.cnf").write("long", [b"a", &*vec![2; (1 << 25) + 1], b"\0"].concat());
    let run = lab.fumehood(&["run", "sat", "check", "formula=@roomy.cnf", "certificate=@long"]);
    let verdict = run.expect(2).json();
    assert_eq!(verdict["verdict"], "undecided");
    assert!(verdict["summary"].as_str().unwrap().contains("over the limit of 33554432 numbers"));
}

/// The fuel and the peak memory of a run that passes.
fn cost(formula: &str, certificate: &str) -> [f64; 2] {
    let lab = Lab::new();
    lab.write("f", formula).write("c", certificate);
    let report: Value = lab.json(&["run", "sat", "check", "formula=@f", "certificate=@c"]);
    assert_eq!(report["output"]["verdict"], "pass", "{report}");
    ["fuel", "peak_memory"].map(|field| report[field].as_f64().unwrap())
}

/// `1 -> 2 -> ... -> n`, with proofs that define a new variable by a RAT step at each link.
fn chain(n: u64) -> [[String; 2]; 3] {
    let links: String = (1..n).map(|at| format!("-{at} {} 0\n", at + 1)).collect();
    let satisfiable = format!("p cnf {n} {}\n{links}", n - 1);
    let formula = format!("p cnf {} {}\n{links}", n + 2, n + 3)
        + &format!("1 {0} 0\n1 -{0} 0\n-{n} {1} 0\n-{n} -{1} 0\n", n + 1, n + 2);
    let (mut lrat, mut drat, mut model) = (String::new(), String::new(), String::new());
    for at in 1..n {
        let (new, id) = (n + 2 + at, n + 2 + 2 * at);
        writeln!(lrat, "{id} {new} {at} 0 0\n{} -{new} -{at} 0 -{id} 0", id + 1).unwrap();
        writeln!(drat, "{new} {0} 0\n-{new} -{0} 0", 2 * n + 2 + at).unwrap();
        // This follows at once from the one before, though the whole chain could be propagated.
        writeln!(drat, "{} -1 0\nd {at} -1 0", at + 1).unwrap();
        writeln!(model, "v -{at}").unwrap();
    }
    let (id, links) = (4 * n, (1..n).map(|at| format!("{at} ")).collect::<String>());
    writeln!(lrat, "{id} 1 0 {n} {} 0\n{} 0 {id} {links}{} {} 0", n + 1, id + 1, n + 2, n + 3)
        .unwrap();
    [[formula.clone(), lrat], [formula, drat + "1 0\n0\n"], [satisfiable, model + "v 0\n"]]
}

#[test]
fn fuel_and_memory_grow_linearly() {
    for (small, large) in chain(5_000).iter().zip(chain(50_000)) {
        let (small, large) = (cost(&small[0], &small[1]), cost(&large[0], &large[1]));
        assert!(large[0] < 13.0 * small[0] && large[1] < 13.0 * small[1], "{small:?} {large:?}");
    }
}

#[test]
fn memory_follows_the_live_clauses_and_not_the_proofs_length() {
    let formula = "p cnf 2 4\n1 2 0\n-1 2 0\n1 -2 0\n-1 -2 0\n";
    let lrat = |n: u64| {
        let churn: String = (5..n).map(|id| format!("{id} 3 1 0 0\n{id} d {id} 0\n")).collect();
        format!("{churn}{n} 2 0 1 2 0\n{} 0 {n} 3 4 0\n", n + 1)
    };
    let drat = |n: u64| "2147483647 3 0\nd 2147483647 3 0\n".repeat(n as usize) + "2 0\n0\n";
    for [short, long] in [[20_000, 200_000].map(lrat), [20_000, 200_000].map(drat)] {
        assert_eq!(cost(formula, &short)[1], cost(formula, &long)[1]);
    }
}
