//! `conservation` and `controls`.

use fumehood_sdk::json;

use crate::support::{Folder, errs, fails, passes};

#[test]
fn two_sides_balance_exactly_or_within_the_tolerance() {
    let sides = |data| json!({"data": data, "before": ["/in"], "after": ["/out"]});
    passes("conservation", sides(json!({"in": [0.1, 0.2], "out": 0.3})));
    fails("conservation", sides(json!({"in": [1e30, 1], "out": 1e30})), "a difference of 1");
    passes(
        "conservation",
        sides(
            json!({"in": [{"C": 1, "H": 4}, {"O": 4}], "out": [{"C": 1, "O": 2}, {"H": 4, "O": 2}]}),
        ),
    );
    fails(
        "conservation",
        sides(json!({"in": {"C": 1}, "out": {"N": 1}})),
        "\"N\": before is 0 and after is 1",
    );
    fails("conservation", sides(json!({"in": 0, "out": 0})), "every amount is zero");
    fails("conservation", sides(json!({"in": [], "out": []})), "expected an amount");
    fails("conservation", sides(json!({"in": 1, "out": [2, -1]})), "negative");
    fails("conservation", sides(json!({"in": 1})), "nothing at \"/out\"");
    let mut input = sides(json!({"in": 100, "out": 99}));
    input["relative"] = json!(0.01);
    passes("conservation", &input);
    input["total"] = json!(50);
    fails("conservation", &input, "the total is 50");
    errs("conservation", json!({"data": {}, "before": ["/in"]}), "nothing to balance");
    errs(
        "conservation",
        json!({"data": {}, "before": ["/in"], "after": ["/in"]}),
        "could not fail",
    );
    errs("conservation", json!({"data": {}, "constant": "energy"}), "JSON Pointer");
}

#[test]
fn rows_and_series_are_checked_one_by_one() {
    let folder = Folder::new();
    let file = folder.file("run.csv", "S,I,E\n9,1,5\n7,3,5\n4,5,5.2\n");
    let verdict = fails(
        "conservation",
        json!({"data_file": file, "each": "/*", "after": ["/S", "/I"], "total": 10}),
        "after is 9",
    );
    assert_eq!((verdict.findings.len(), verdict.findings[0].line), (1, Some(4)));
    passes("conservation", json!({"data_file": file, "constant": "/*/E", "absolute": 0.2}));
    fails("conservation", json!({"data_file": file, "constant": "/*/E", "absolute": 0.1}), "5.2");
    fails("conservation", json!({"data": {"e": [5]}, "constant": "/e"}), "fewer than two");
}

#[test]
fn each_control_needs_records_of_its_own() {
    let both = |data| json!({"data": data, "required": ["blank", "positive control"]});
    passes("controls", both(json!(["Blank", "sample", "positive_control"])));
    passes(
        "controls",
        both(json!({"controls": {"blank": true, "positive-control": {"well": "A1"}}})),
    );
    fails(
        "controls",
        both(json!({"blank": false, "positive control": true})),
        "\"blank\" is missing",
    );
    fails("controls", both(json!(["no blank", "positive control"])), "\"blank\" is missing");
    fails("controls", both(json!([{"a": "blank", "b": "positive control"}])), "is missing");
    fails("controls", both(json!([])), "no records");
    let overlapping = json!([{"role": "positive", "dose": 10}, {"role": "positive", "dose": 1}]);
    passes("controls", json!({"data": overlapping, "required": ["positive", {"dose": 10.0}]}));
    errs("controls", json!({"data": ["a"], "required": []}), "empty");
    errs("controls", json!({"data": ["a"], "required": [{}]}), "neither");
}

#[test]
fn every_group_needs_its_replicates() {
    let folder = Folder::new();
    let file = folder
        .file("plates.csv", "Plate,Role,Note\np1,blank,\np1,blank,\np2,blank,\np2,sample,blank\n");
    let mut input =
        json!({"data_file": file, "required": ["blank"], "field": "role", "per": "plate"});
    passes("controls", &input);
    input["replicates"] = json!(2);
    assert_eq!(fails("controls", &input, "1 of 2 replicates from \"p2\"").findings.len(), 1);
}
