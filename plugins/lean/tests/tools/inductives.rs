//! The conditions on inductive types, and forgeries of what the kernel derives.

use fumehood_sdk::{Value, json};

use crate::support::{LOGIC, fails, is_undecided, passes};

#[test]
fn an_omitted_recursor_is_neither_usable_nor_replaceable() {
    let base = LOGIC.clone().inductive("Type", 0, "(pi field T T)");
    passes(&base.check());
    is_undecided(&base.clone().add("def", "d", "Nat", "(@ T.rec 1)").check(), "omits `T.rec`");
    fails(&base.axiom("T.rec", "Nat").check(), "`T.rec` is taken");
}

#[test]
fn unsound_types_fail() {
    let base = LOGIC.clone().axiom("Box", "(pi a Type Type)").add(
        "def",
        "Neg",
        "(pi a Type Type)",
        "(fun a Type (pi x a Nat))",
    );
    for (ty, params, constructor, words) in [
        ("Type", 0, "(pi field (pi x T Nat) T)", "non-positive"),
        ("Type", 0, "(pi field (pi x (pi y T Nat) Nat) T)", "non-positive"),
        ("Type", 0, "(pi field (Neg T) T)", "non-positive"),
        ("Type", 0, "(pi field ((@ List 0) (pi x T Nat)) T)", "non-positive"),
        ("Type", 0, "(pi field (Box T) T)", "invalid occurrence"),
        ("Type", 0, "(pi field Type T)", "too big"),
        ("Type", 0, "Nat", "invalid result type"),
        ("Nat", 0, "Nat", "must end in a sort"),
        ("Type", 1, "T", "too few parameters"),
        ("(pi a Type Type)", 1, "(pi a Type (T Nat))", "invalid result type"),
        ("(pi a Type Type)", 1, "(pi a Prop (T Nat))", "parameter 1 differs"),
        ("(pi a Type Type)", 1, "(pi a Type (pi field (T Nat) (T a)))", "invalid occurrence"),
        ("(pi a Type Type)", 0, "(T (T Nat))", "invalid result type"),
        ("Prop", 0, "(pi field ((@ PUnit 1)) (pi field (T 0) T))", "a function is expected"),
        ("Type", 0, "(pi field (Convert T T) (pi field (Vec T Bool.true) T))", "type mismatch"),
        ("Type", 0, "(pi field ((@ List 0) (let x False True.intro T)) T)", "type mismatch"),
        ("Type", 0, "(pi field T (pi field ((@ Eq 1) T field field) T))", "depend on fields"),
        ("Type", 0, "(pi field ((@ Exists 1) T (fun x T True)) T)", "one universe"),
    ] {
        fails(&base.clone().inductive(ty, params, constructor).check(), words);
    }
}

#[test]
fn a_hint_may_not_change_a_fields_type() {
    let base = LOGIC.clone().add("def", "semiOutParam", "(pi a Type Type)", "(fun a Type Bool)");
    let export = base.inductive("Type", 0, "(pi field (semiOutParam Nat) (pi field T T))");
    fails(&export.check(), "`semiOutParam Nat` is not `Nat`");
}

#[test]
fn every_claim_about_a_block_is_checked() {
    for (name, fields) in [
        ("Rose", &["numIndices", "numNested", "isRec", "isReflexive", "all", "ctors"][..]),
        ("Ordinal", &["isRec", "isReflexive"]),
        ("Odd", &["all", "numIndices"]),
        ("Rose.node", &["cidx", "numParams", "numFields", "induct"]),
        ("Rose.rec_1", &["numParams", "numIndices", "numMotives", "numMinors", "all", "rules"]),
        ("Rose.rec_1", &["k", "levelParams", "rules/1/nfields", "rules/1/ctor"]),
        ("Eq.rec", &["k"]),
        ("Acc.rec", &["k"]),
    ] {
        for field in fields {
            let lie = match LOGIC.get(name).pointer(&format!("/{field}")).unwrap() {
                Value::Bool(claim) => json!(!claim),
                Value::Array(claim) => json!(claim[1..]),
                claim => json!(claim.as_u64().unwrap() + 1),
            };
            let key = field.split('/').next().unwrap();
            fails(&LOGIC.clone().set(name, field, lie).check(), &format!("`{key}`"));
        }
    }
}

#[test]
fn recursors_cannot_be_forged() {
    let absurd = LOGIC.clone().set_term("Thicket.rec_2", "type", "(pi p Prop p)");
    fails(&absurd.check(), "the type of `Thicket.rec_2` is not what the kernel derives");
    let other_rule = LOGIC.get("Bool.rec")["rules"][1]["rhs"].clone();
    fails(
        &LOGIC.clone().set("Bool.rec", "rules/0/rhs", other_rule).check(),
        "a rule of `Bool.rec`",
    );
    let large = LOGIC.get("Bool.rec")["levelParams"].clone();
    fails(&LOGIC.clone().set("Or.rec", "levelParams", large).check(), "only into `Prop`");

    let extra = LOGIC.clone().edit_line("Ordinal", |line, writer| {
        let recursors = line["inductive"]["recs"].as_array_mut().unwrap();
        recursors.push(recursors[0].clone());
        recursors[1]["name"] = writer.name("Ordinal.rec_1").into();
    });
    fails(&extra.check(), "a recursor that the kernel does not derive");
}
