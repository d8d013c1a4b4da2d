//! Graphs, against the transitive closure.

use fumehood_sdk::{Decision, json};

use crate::support::{Folder, call, errs, fails, passes};

fn closure(size: usize, edges: &[[usize; 2]], both_ways: bool) -> Vec<Vec<bool>> {
    let edge = |a, b| edges.contains(&[a, b]) || (both_ways && edges.contains(&[b, a]));
    let mut path: Vec<Vec<bool>> =
        (0..size).map(|a| (0..size).map(|b| edge(a, b)).collect()).collect();
    for via in 0..size {
        for (a, b) in (0..size * size).map(|pair| (pair / size, pair % size)) {
            path[a][b] |= path[a][via] && path[via][b];
        }
    }
    path
}

#[test]
fn random_graphs_agree_with_the_definitions() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..600 {
        let (size, directed) = (random.usize(2..7), random.bool());
        let edges: Vec<[usize; 2]> =
            (0..random.usize(1..9)).map(|_| [random.usize(..size), random.usize(..size)]).collect();
        let (path, linked) = (closure(size, &edges, !directed), closure(size, &edges, true));
        let spans =
            |path: &[Vec<bool>], from: usize| (0..size).all(|to| to == from || path[from][to]);
        let components =
            (0..size).filter(|&node| (0..node).all(|other| !linked[node][other])).count();
        let acyclic = if directed {
            (0..size).all(|node| !path[node][node])
        } else {
            edges.len() + components == size
        };
        for (field, value, holds) in [
            ("connected", json!(true), components == 1),
            ("strongly_connected", json!(true), (0..size).all(|from| spans(&path, from))),
            ("acyclic", json!(true), acyclic),
            ("root", json!(1), spans(&path, 1)),
            ("reachable", json!([[0, 1]]), path[0][1]),
        ] {
            let input = json!({"graph": {"nodes": Vec::from_iter(0..size), "edges": edges}, "directed": directed, field: value});
            assert_eq!(call("graph", &input).unwrap().verdict == Decision::Pass, holds, "{input}");
        }
    }
}

#[test]
fn the_usual_layouts_are_read_and_nothing_vacuous_passes() {
    let folder = Folder::new();
    let cycle = "a -> b -> a";
    fails("graph", json!({"graph": {"a": ["b"], "b": ["a"]}, "acyclic": true}), cycle);
    passes("graph", json!({"graph": {"a": ["b"], "b": ["a"]}, "acyclic": true, "directed": false}));
    fails(
        "graph",
        json!({"graph_file": folder.file("g.csv", "Source;Target\na;b\nb;a\n"), "acyclic": true}),
        cycle,
    );
    let links =
        json!({"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": "a", "target": "b"}]});
    passes("graph", json!({"graph": links, "root": "a"}));
    fails("graph", json!({"graph": links, "reachable": [["c", "c"]]}), "no node \"c\"");
    fails(
        "graph",
        json!({"graph": {"nodes": ["a"], "edges": [["a", "b"]]}, "connected": true}),
        "not among the nodes",
    );
    for empty in [json!([]), json!({}), json!({"nodes": ["a"], "edges": []})] {
        fails("graph", json!({"graph": empty, "acyclic": true}), "no edges");
    }
    errs("graph", json!({"graph": links}), "nothing is required");
}
