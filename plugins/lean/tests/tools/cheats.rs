//! `prove`, against each way of seeming to prove a goal.

use fumehood_sdk::{Value, Verdict, json};

use crate::support::{Export, HEADER, LIBRARY, LOGIC, fails, is_undecided, passes, prove};

const ONE: &str = "((@ Eq 1) Nat answer 1)";
const REFL: &str = "((@ Eq.refl 1) Nat answer)";

fn sorry(statement: &str) -> String {
    format!("((@ sorryAx 0) {statement} Bool.false)")
}

fn base() -> Export {
    LOGIC.clone().add("def", "answer", "Nat", "1")
}

fn challenge() -> Export {
    base().add("thm", "goal", ONE, &sorry(ONE))
}

fn judge(challenge: &Export, submission: &Export) -> Verdict {
    prove(&challenge.text(), &submission.text(), json!({"goals": ["goal"]})).unwrap()
}

fn statuses(verdict: &Verdict) -> Vec<&str> {
    let goals = verdict.details["goals"].as_array().unwrap();
    goals.iter().map(|goal| goal["status"].as_str().unwrap()).collect()
}

/// The goal's proof, made to depend on a proof of something else.
fn using(statement: &str, proof: &str) -> String {
    format!("(let unused {statement} {proof} {REFL})")
}

#[test]
fn an_honest_proof_passes_and_lists_its_axioms() {
    let proof = using("((@ Eq 1) Prop (And True True) True)", "Logic.extensional");
    let (challenge, submission) =
        (challenge().text(), base().add("thm", "goal", ONE, &proof).text());
    let verdict = prove(&challenge, &submission, json!({})).unwrap();
    passes(&verdict);
    let expected = json!({
        "goals": [{"name": "goal", "status": "proved", "axioms": ["propext"]}],
        "axioms": ["propext"],
        "challenge": blake3::hash(challenge.as_bytes()).to_string(),
        "violations": 0,
    });
    assert_eq!(verdict.details, expected);
    let none = prove(&challenge, &submission, json!({"allowed_axioms": []})).unwrap();
    fails(&none, "not allowed: propext");
}

#[test]
fn other_axioms_are_found_wherever_they_hide() {
    let cheat = || base().axiom("cheat", "False");
    let typed = "((fun h False True) cheat)";
    for (submission, axiom) in [
        (challenge(), "sorryAx"),
        (base().axiom("cheat", ONE).add("thm", "goal", ONE, "cheat"), "cheat"),
        (
            cheat().add("opaque", "o", "False", "cheat").add(
                "thm",
                "goal",
                ONE,
                &using("False", "o"),
            ),
            "cheat",
        ),
        (
            cheat().add("thm", "t", typed, "True.intro").add(
                "thm",
                "goal",
                ONE,
                &using("True", "t"),
            ),
            "cheat",
        ),
    ] {
        fails(&judge(&challenge(), &submission), &format!("not allowed: {axiom}"));
    }
    passes(&judge(&challenge(), &cheat().add("thm", "goal", ONE, REFL)));
}

#[test]
fn an_allowed_axiom_must_have_its_own_type_even_if_the_challenge_lacks_it() {
    let lacking = |export: Export| export.without("Logic.extensional").without("propext");
    let fake = lacking(base()).axiom("propext", ONE).add("thm", "goal", ONE, "propext");
    let proof = using("((@ Eq 1) Prop (And True True) True)", "Logic.extensional");
    for challenge in [challenge(), lacking(challenge())] {
        fails(&judge(&challenge, &fake), "the allowed axiom `propext` is redefined");
        passes(&judge(&challenge, &base().add("thm", "goal", ONE, &proof)));
    }
}

#[test]
fn the_challenge_may_allow_an_axiom_of_its_own() {
    let given = base().axiom("given", ONE).add("thm", "goal", ONE, "given").text();
    passes(
        &prove(&given, &given, json!({"goals": ["goal"], "allowed_axioms": ["given"]})).unwrap(),
    );
}

#[test]
fn the_statement_must_be_the_same() {
    let weaker = format!("(pi h False {ONE})");
    for (submission, words) in [
        (
            base().add("thm", "goal", &weaker, &format!("(fun h False {REFL})")),
            "its type is `False → ",
        ),
        (base().add("thm", "goal u", ONE, REFL), "universe parameters differ"),
        (base().add("def", "goal", ONE, REFL), "it is a definition, not a theorem"),
        (base().axiom("goal", ONE), "it is an axiom, not a theorem"),
        (base().add("thm", "goal", ONE, "True.intro"), "type mismatch"),
        (base().add("thm", "goal", ONE, "goal"), "unknown constant `goal`"),
        (
            base().add("thm", "goal", ONE, "later").add("thm", "later", ONE, REFL),
            "unknown constant",
        ),
        (base().add("thm", "Other.goal", ONE, REFL), "does not declare it"),
    ] {
        fails(&judge(&challenge(), &submission), words);
    }
}

#[test]
fn definitions_must_be_the_same_all_the_way_down() {
    let with = |kind, inner: &str| {
        LOGIC.clone().add(kind, "inner", "Nat", inner).add("def", "answer", "Nat", "inner")
    };
    let challenge = with("def", "2").add("thm", "goal", ONE, &sorry(ONE));
    let changed = with("def", "1").add("thm", "goal", ONE, REFL);
    fails(&judge(&challenge, &changed), "`inner`, which is not the challenge's: its value is `1`");
    // A first declaration that matches and is refused must not make way for a second.
    let shadowed =
        LOGIC.clone().add("def", "answer", "Nat", "inner").add("def", "inner", "Nat", "2");
    let shadowed = shadowed.add("def", "answer", "Nat", "1").add("thm", "goal", ONE, REFL);
    assert_eq!(statuses(&judge(&challenge, &shadowed)), ["rejected"]);
}

#[test]
fn a_structure_may_not_gain_a_field() {
    let statement = "(pi t Token False)";
    let challenge = LOGIC.clone().add("thm", "goal", statement, &sorry(statement));
    let mut renamed = LOGIC.clone().without("Logic.token").without("Token");
    renamed.lines.iter_mut().for_each(|line| *line = line.replace(r#""Forged""#, r#""Token""#));
    let submission = renamed.add("thm", "goal", statement, "(fun t Token (proj Token 1 t))");
    passes(&submission.check());
    fails(&judge(&challenge, &submission), "`Token.mk`, which is not the challenge's");
}

#[test]
fn primitives_are_pinned() {
    let challenge = LIBRARY.clone().add("thm", "goal", "True", "True.intro");
    for (name, value) in [
        ("Nat.xor", "(fun a Nat (fun b Nat 0))"),
        ("eagerReduce", "(fun t (sort u) (fun a t (let b t a b)))"),
        ("Char.ofNat", "(fun n Nat (Char.ofNat n))"),
        ("String.ofList", "(fun l ((@ List 0) Char) \"\")"),
    ] {
        let verdict = judge(&challenge, &challenge.clone().set_term(name, "value", value));
        fails(&verdict, &format!("the primitive `{name}` is redefined"));
    }
}

#[test]
fn a_primitive_that_the_challenge_lacks_means_only_what_it_says() {
    let zero =
        base().add("def", "Nat.gcd", "(pi a Nat (pi b Nat Nat))", "(fun a Nat (fun b Nat 0))");
    let claiming = |value: &str| {
        let claim = format!("((@ Eq 1) Nat (Nat.gcd 4 6) {value})");
        zero.clone().add(
            "thm",
            "goal",
            ONE,
            &using(&claim, &format!("((@ Eq.refl 1) Nat {value})")),
        )
    };
    passes(&judge(&challenge(), &claiming("0")));
    fails(&judge(&challenge(), &claiming("2")), "type mismatch");
}

#[test]
fn leans_own_primitives_compute_even_if_the_challenge_lacks_them() {
    let claim = "((@ Eq 1) Nat (Nat.mul 4294967296 4294967296) 18446744073709551616)";
    let proof = using(claim, "((@ Eq.refl 1) Nat 18446744073709551616)");
    let honest = LIBRARY.clone().add("def", "answer", "Nat", "1").add("thm", "goal", ONE, &proof);
    passes(&judge(&challenge(), &honest));

    let verdict =
        judge(&challenge(), &honest.set_term("Nat.mul", "value", "(fun a Nat (fun b Nat 0))"));
    fails(&verdict, "type mismatch");
    let advice = &verdict.findings.last().unwrap().message;
    assert!(advice.contains("no built-in meaning: Nat.mul, "), "{advice}");
}

/// A literal abbreviates a call of `String.ofList`. If that may mention one, a string can be its own
/// successor.
#[test]
fn a_literal_may_not_define_what_literals_mean() {
    let strings = || {
        let mut export = base().add("def", "Char", "Type", "Nat");
        let string = export.writer.name("String");
        let make = export.writer.name("String.mk");
        let [ty, constructor] = ["Type", "(pi size Nat String)"].map(|it| export.writer.term(it));
        let block = json!({"inductive": {"recs": [], "types": [{
            "name": string, "levelParams": [], "type": ty, "numParams": 0, "numIndices": 0,
            "numNested": 0, "isRec": false, "isReflexive": false, "all": [string], "ctors": [make],
        }], "ctors": [{
            "name": make, "levelParams": [], "type": constructor, "induct": string, "cidx": 0,
            "numParams": 0, "numFields": 1,
        }]}});
        export.lines.push(block.to_string());
        export
    };
    let size = "(proj String 0 \"\")";
    let absurd = format!("((@ Eq 1) Nat {size} (Nat.succ {size}))");
    let list = "((@ List 0) Char)";
    let submission = strings()
        .add("def", "Char.ofNat", "(pi n Nat Char)", "(fun n Nat n)")
        .add(
            "def",
            "String.ofList",
            &format!("(pi l {list} String)"),
            &format!("(fun l {list} (String.mk (Nat.succ {size})))"),
        )
        .add("thm", "goal", ONE, &using(&absurd, &format!("((@ Eq.refl 1) Nat {size})")));
    let verdict = judge(&strings().add("thm", "goal", ONE, &sorry(ONE)), &submission);
    fails(&verdict, "String.ofList: unknown constant `String.ofList`");
}

#[test]
fn each_goal_stands_alone() {
    let names = ["first", "second", "third", "fourth", "fifth"];
    let challenge = names.iter().fold(base(), |it, name| it.add("thm", name, ONE, &sorry(ONE)));
    let submission = base()
        .add("thm", "lemma", ONE, "True.intro")
        .add("thm", "first", ONE, "lemma")
        .add("thm", "second", ONE, &sorry(ONE))
        .add("thm", "third", ONE, "second")
        .add("thm", "fifth", ONE, REFL);
    let verdict = prove(&challenge.text(), &submission.text(), json!({})).unwrap();
    fails(&verdict, "1 of 5 goals proved; first: depends on an unproved declaration");
    assert_eq!(statuses(&verdict), ["rejected", "rejected", "rejected", "missing", "proved"]);
    assert_eq!((verdict.score, &verdict.details["violations"]), (Some(0.2), &json!(1)));
}

#[test]
fn an_unreadable_submission_never_passes() {
    let (challenge, honest) = (challenge().text(), base().add("thm", "goal", ONE, REFL).text());
    let attempt = |submission: &str| prove(&challenge, submission, json!({})).unwrap();
    assert_eq!(statuses(&attempt("")), ["missing"]);
    fails(&attempt(&format!("{honest}{{")), "1 of 1 goal proved; malformed");
    assert_eq!(statuses(&attempt(&honest.replace("3.1.0", "4.0.0"))), ["undecided"]);
    is_undecided(
        &prove(&challenge.replace("3.1.0", "3.0.0"), &honest, json!({})).unwrap(),
        "3.0.0",
    );
}

#[test]
fn a_bad_question_is_an_error() {
    let refuses = |challenge: &str, options: Value, words: &str| {
        let error = prove(challenge, HEADER, options).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    };
    let challenge = challenge().text();
    refuses(&challenge, json!({"goals": []}), "`goals` is empty");
    refuses(&challenge, json!({"goals": ["nothing"]}), "is not in the challenge");
    refuses(&challenge, json!({"goals": ["answer"]}), "is a definition");
    refuses(&challenge, json!({"allowed_axioms": ["goal"]}), "is not an axiom");
    refuses(&challenge, json!({"max_terms": 0}), "max_terms must be");
    refuses(HEADER, json!({}), "no theorem of the challenge has a `sorry`");
    refuses("theorem goal : True := sorry", json!({}), "compile Lean source first");
    refuses(&base().add("thm", "goal", ONE, "0").text(), json!({}), "does not type-check");
}
