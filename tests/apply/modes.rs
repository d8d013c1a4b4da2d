//! Executable bits, from a guest to the host and back.

use super::script::Op::*;
use super::script::{Op, apply, assert_tree, overlaid, run, tree};
use crate::common::optional;

const SETUP: &str = "echo a | tee plain private tool moving; touch empty
    chmod 600 private; chmod 755 tool";

const CHANGES: &[Op<'_>] = &[
    Executable("w/empty", true),
    Executable("w/plain", true),
    Executable("w/private", true),
    Executable("w/tool", false),
    Mv("w/moving", "w/moved"),
    Executable("w/moved", true),
    Put("w/new", b"b\n"),
    Executable("w/new", true),
];

#[test]
fn bits_are_shown_applied_once_and_undone() {
    let lab = overlaid(SETUP, CHANGES, &[]);
    let before = tree(&lab.path("w"));
    let shown = apply(&lab, "").expect(0).stdout;
    assert!(shown.contains("b/plain\nold mode 100644\nnew mode 100755\ndiff"), "{shown}");
    assert!(shown.contains("b/new\nnew file mode 100755\n"), "{shown}");

    apply(&lab, "--yes").expect(0).says("applied 7 changes");
    let after = [
        "empty: 755 ",
        "moved: 755 a\\n",
        "new: 755 b\\n",
        "plain: 755 a\\n",
        "private: 700 a\\n",
        "tool: 644 a\\n",
    ];
    assert_tree(&lab, "w", &after);
    apply(&lab, "--yes").expect(0).says("nothing to apply, 7 already there");
    apply(&lab, "--undo --yes").expect(0).says("undid 7 changes");
    assert_eq!(tree(&lab.path("w")), before);
}

#[test]
fn a_bit_is_set_on_a_file_that_was_edited_since() {
    let lab = overlaid(SETUP, &[Executable("w/plain", true)], &[]);
    lab.write("w/plain", "edited\n");
    apply(&lab, "--yes").expect(0);
    assert_eq!(tree(&lab.path("w"))["plain"], "755 edited\\n");
    apply(&lab, "--undo --yes").expect(0);
    assert_eq!(tree(&lab.path("w"))["plain"], "644 edited\\n");
}

#[test]
fn a_bit_that_ends_as_it_began_is_no_change() {
    let ops =
        [Executable("w/tool", true), Executable("w/plain", true), Executable("w/plain", false)];
    let lab = overlaid(SETUP, &ops, &[]);
    assert_eq!(lab.json(&["show", "last"])["result"].get("changes"), None);
}

#[test]
fn git_applies_the_same_bits_from_a_patch() {
    let Some(git) = optional("/usr/bin/git") else { return };
    let lab = overlaid(&SETUP.replace("600", "644"), CHANGES, &[]);
    let patch = "cp -a w copy && $FUMEHOOD apply last --patch > patch";
    lab.shell(&format!("umask 022; {patch} && cd copy && {} apply ../patch", git.display()))
        .expect(0);
    apply(&lab, "--yes").expect(0);
    assert_eq!(tree(&lab.path("copy")), tree(&lab.path("w")));
}

#[test]
fn what_is_copied_out_unseen_is_not_executable() {
    let lab = overlaid("", &[], &[]);
    run(&lab, &[Put("out/new", b"b"), Executable("out/new", true)], &["--out", "got"]).expect(0);
    assert!(tree(&lab.path("got"))["new"].starts_with('6'));
}

/// Without its list, a file's group would get the rights that the list gave to one other user.
#[cfg(target_os = "linux")]
#[test]
fn an_access_list_outlasts_a_change_a_move_and_an_undo() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    const NAME: &str = "system.posix_acl_access";
    // Linux's form of `u::rw,u:1234:rw,g::-,m::rw,o::-`.
    let list = b"\x02\0\0\0\x01\0\x06\0\xff\xff\xff\xff\x02\0\x06\0\xd2\x04\0\0\
        \x04\0\0\0\xff\xff\xff\xff\x10\0\x06\0\xff\xff\xff\xff\x20\0\0\0\xff\xff\xff\xff";
    let ops = [
        Put("w/private", b"b\n"),
        Mv("w/moving", "w/moved"),
        Mv("w/other", "w/plain"),
        Mv("w/folder", "w/renamed"),
        Rm("w/tool"),
    ];
    let lab = overlaid(&format!("{SETUP}; mkdir folder; echo c | tee other folder/a"), &ops, &[]);
    let before = ["w/private", "w/moving", "w/plain", "w/tool", "w/folder"];
    let mut list = list.to_vec();
    // The owner may also enter the folder.
    list[6] = 7;
    for name in before {
        if setxattr(lab.path(name), NAME, &list, XattrFlags::empty()).is_err() {
            return crate::common::passed_over("the filesystem has no access control lists");
        }
    }
    let has_list = |name: &&str| {
        let mut found = [0; 44];
        getxattr(lab.path(name), NAME, &mut found).is_ok() && found[..] == list[..]
    };
    apply(&lab, "--yes").expect(0);
    assert_eq!(["w/private", "w/moved", "w/renamed"].each_ref().map(has_list), [true; 3]);
    assert!(!has_list(&"w/plain"));
    apply(&lab, "--undo --yes").expect(0);
    assert_eq!(before.each_ref().map(has_list), [true; 5]);
    assert!(!has_list(&"w/other"));
}
