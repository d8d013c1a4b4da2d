//! `eval --shard` and `merge`.

use serde_json::json;

use super::{adder, evaluate, run, sums, trials};
use crate::common::Lab;

#[test]
fn shards_from_two_machines_merge_into_the_whole() {
    let (lab, other) = (Lab::new(), Lab::new());
    let model = adder(|_, row| row % 2 == 0);
    [&lab, &other].into_iter().for_each(|lab| sums(lab, 5));
    evaluate(&lab, &model, "sums.toml --trials 2 --name whole");
    let part = evaluate(&lab, &model, "sums.toml --trials 2 --name one --shard 1/2");
    assert_eq!(json!([part["trials"], part["planned"]]), json!([5, 10]));
    evaluate(&other, &model, "sums.toml --trials 2 --name two --shard 2/2");
    for (file, flag) in [("open.fume", ""), ("two.fume", " --include-hidden")] {
        run(&other, &format!("export two -o {}{flag}", lab.path(file).display())).expect(0);
    }
    run(&lab, "merge one open.fume --name both").expect(125).says("--include-hidden");
    run(&lab, "merge one two.fume --name both").expect(0);
    let scores = |name| {
        Vec::from_iter(
            trials(&lab, name)
                .iter()
                .map(|one| json!([one["task_id"], one["seed"], one["verifier_passed"]])),
        )
    };
    assert_eq!(scores("both"), scores("whole"));
    run(&lab, "forget one").expect(0);
    run(&lab, "gc").expect(0);
    run(&lab, "replay both --tasks sums.toml").expect(0);

    evaluate(&lab, &model, "sums.toml --trials 2 --name seeded --seed 1 --shard 1/2");
    run(&lab, "merge both seeded --name x").expect(125).says("different seeds");
    run(&lab, "merge both whole --name x").expect(125).says("was run twice");
    run(&lab, "merge both --name whole").expect(125).says("exists");
}
