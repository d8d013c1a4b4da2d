//! Forward kinematics, and the URDF reader.

use std::f64::consts::{FRAC_PI_2, TAU};

use crate::support::{TWIN, assert_error, assert_near, pose, tree};

#[track_caller]
fn assert_all_near(found: &[f64], expected: &[f64]) {
    found.iter().zip(expected).for_each(|(&found, &expected)| assert_near(found, expected, 1e-12));
}

#[test]
fn every_kind_of_joint_moves_its_links() {
    let joints = [
        ("left_elbow", -FRAC_PI_2),
        ("left_lift", 0.25),
        ("left_wrist", 3.0 * TAU),
        ("left_grip", 0.02),
    ];
    let poses = pose(TWIN, &joints).unwrap();
    assert_all_near(&poses.links["left_hand"].position, &[0.35, 0.1, 0.05]);
    assert_all_near(&poses.links["left_hand"].rotation, &[0., 1., 0., -1., 0., 0., 0., 0., 1.]);
    assert_all_near(&poses.links["left_thumb"].position, &[0.325, 0.1, -0.005]);
    assert_eq!((poses.root.as_str(), poses.links.len(), poses.defaulted.len()), ("base", 13, 6));
    assert_eq!(poses.limit_violations, ["left_lift"]);
}

#[test]
fn origins_and_axes_follow_the_specification() {
    let urdf = tree(&format!(
        "rpy fixed base <origin rpy='{FRAC_PI_2} 0 {FRAC_PI_2}'/>
         quaternion fixed base <origin quat_xyzw='0.5 0.5 0.5 0.5'/>
         default continuous base
         long prismatic base <axis xyz='0 3 4'/><limit upper='1'/>
         loose floating base <origin xyz='1 2 3'/>"
    ));
    let links = pose(urdf, &[("default", FRAC_PI_2), ("long", 1.0)]).unwrap().links;
    assert_all_near(&links["rpy"].rotation, &[0., 0., 1., 1., 0., 0., 0., 1., 0.]);
    assert_all_near(&links["quaternion"].rotation, &links["rpy"].rotation);
    assert_all_near(&links["default"].rotation, &[1., 0., 0., 0., 0., -1., 0., 1., 0.]);
    assert_all_near(&links["long"].position, &[0.0, 0.6, 0.8]);
    assert_all_near(&links["loose"].position, &[1.0, 2.0, 3.0]);
}

#[test]
fn a_mimic_joint_may_follow_another_in_any_order() {
    let urdf = tree(
        "c continuous base <mimic joint='b' multiplier='3' offset='1'/>
         b continuous base <mimic joint='a' multiplier='-2' offset='0.5'/>
         a continuous base",
    );
    assert_eq!(pose(&urdf, &[("a", 1.0), ("b", -1.5)]).unwrap().joints["c"], -3.5);
    assert_error(pose(&urdf, &[("a", 1.0), ("b", 0.0)]), "puts it at -1.5");
}

#[test]
fn a_value_that_cannot_be_used_is_refused() {
    let urdf = tree("a continuous base\nb fixed a\nc planar b");
    assert_error(pose(&urdf, &[("x", 0.0)]), "no joint \"x\"; it has \"a\"");
    assert_error(pose(&urdf, &[("b", 0.0)]), "is fixed");
    assert_error(pose(&urdf, &[("c", 0.0)]), "floating or planar");
    assert_error(pose(&urdf, &[("a", 1e300)]), "within the limit");
    assert_error(pose(&urdf, &[("a", 0.0), ("A", 1.0)]), "given twice");
}

#[test]
fn what_ros_reads_is_read() {
    let expected = pose(TWIN, &[]).unwrap();
    let nested = format!("{}{}</robot>", "<a>".repeat(50_000), "</a>".repeat(50_000));
    for urdf in [
        format!("\u{feff}\n<!-- first -->\n{}\n\n", TWIN.replace('\n', "\r\n")),
        TWIN.replace('"', "'").replace("0.35 0 0", " 3.5E-1\t+0\n0. "),
        TWIN.replace("</robot>", "<gazebo><sensor:camera/><link name='x'/>a & b</gazebo></robot>"),
        TWIN.replace("</robot>", "<transmission><joint name='left_lift'/></transmission></robot>"),
        TWIN.replace("</robot>", &nested),
        TWIN.replace("</robot>", "&lt;&#160;</robot>"),
    ] {
        assert_eq!(pose(urdf, &[]).unwrap(), expected);
    }
    let error = pose([b"<!-- \xb0 -->", TWIN.as_bytes()].concat(), &[]).unwrap_err();
    assert!(error.to_string().contains("robot.urdf:1: the file is not UTF-8"), "{error}");
}

#[test]
fn a_malformed_robot_is_refused_with_its_line() {
    for (joints, message) in [
        ("a hinge base", ":2: <joint> has the type \"hinge\""),
        ("a revolute base", ":2: <joint> needs a <limit>"),
        ("a revolute base <limit lower='1'/>", ":2: <limit> has `lower` above"),
        ("a revolute base <limit velocity='nan'/>", ":2: <limit> needs a number"),
        ("a continuous base <axis xyz='0 0 0'/>", ":2: <axis> has no direction"),
        ("a fixed base <origin xyz='1 2'/>", ":2: <origin> needs 3 numbers"),
        ("a fixed base <origin xyz='1 2 inf'/>", ":2: <origin> `xyz`: inf is not"),
        ("a fixed base <origin xyz='${x} 0 0'/>", "xacro first"),
        ("a fixed base <xacro:insert_block/>", ":2: <xacro:insert_block> is a macro"),
        ("a fixed base <origin/><origin/>", ":2: <origin> is given twice"),
        ("a fixed base <origin>", ":2: invalid XML"),
        ("a fixed nowhere", ":2: <parent> names \"nowhere\""),
        ("a fixed base\na fixed base", ":3: <link> \"a\" is on line 2 too"),
        ("a fixed b\nb fixed a", ":2: <joint> is in or below a loop"),
        ("a continuous base <mimic joint='a'/>", ":2: joint \"a\": its <mimic> leads into a loop"),
        ("a continuous base <mimic joint='x'/>", ":2: <mimic> has no source"),
    ] {
        assert_error(pose(tree(joints), &[]), message);
    }
    let many: String = (0..10_001).map(|link| format!("<link name='{link}'/>")).collect();
    for (urdf, message) in [
        (String::new(), "robot.urdf:1: this is not a URDF"),
        ("<sdf/>".into(), ":1: <sdf> is at the top"),
        (TWIN.replace("</robot>", ""), ":3: <robot> is never closed"),
        (TWIN.replace("</robot>", "<link name='stray'/></robot>"), "one root"),
        (TWIN.replace("child link=\"left_thumb", "child link=\"left_hand"), "a second parent"),
        (TWIN.replace("<collision>", "&shape;<collision>"), "entities are not expanded"),
        (TWIN.replace("0.2 1 0.3", "0.2 -1 0.3"), ":7: a box's size cannot be -1"),
        (format!("<robot>{many}</robot>"), "over the limit of 10000 links"),
        (" ".repeat((16 << 20) + 1), "over the limit of 16 MiB"),
    ] {
        assert_error(pose(urdf, &[]), message);
    }
}
