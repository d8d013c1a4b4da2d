//! The utilities that bashkit lacks, or whose versions there have a fixed cap or differ from GNU's.

mod bc;
mod bundled;
mod bytes;
mod cat;
mod cmp;
mod columns;
mod curl;
mod dd;
mod diff;
mod entries;
mod find;
mod fmt;
mod fold;
mod git;
mod grep;
mod gzip;
mod ls;
mod numfmt;
mod patch;
mod paths;
mod pieces;
mod place;
mod sed;
mod seq;
mod sort;
mod stat;
mod tar;
mod time;
mod tr;
mod wc;
mod xargs;
mod yes;
mod zip;

use crate::awk;
use crate::call::{Handler, handler};

const ALL: [(&str, Handler); 55] = [
    ("awk", handler!(awk::run, trouble = 2)),
    ("bc", handler!(bc::run, trouble = 1)),
    ("bunzip2", handler!(gzip::run, trouble = 1)),
    ("bzcat", handler!(gzip::run, trouble = 1)),
    ("bzip2", handler!(gzip::run, trouble = 1)),
    ("cat", handler!(cat::run, trouble = 1)),
    ("chmod", handler!(entries::chmod, trouble = 1)),
    ("cmp", handler!(cmp::run, trouble = 2)),
    ("cp", handler!(place::cp, trouble = 1)),
    ("curl", handler!(curl::run, trouble = 2)),
    ("cut", handler!(columns::cut, trouble = 1)),
    ("dd", handler!(dd::run, trouble = 1)),
    ("diff", handler!(diff::run, trouble = 2)),
    ("egrep", handler!(grep::run, trouble = 2)),
    ("expand", handler!(columns::expand, trouble = 1)),
    ("fgrep", handler!(grep::run, trouble = 2)),
    ("file", handler!(bytes::file, trouble = 1)),
    ("find", handler!(find::run, trouble = 1)),
    ("fmt", handler!(fmt::run, trouble = 1)),
    ("fold", handler!(fold::run, trouble = 1)),
    ("gawk", handler!(awk::run, trouble = 2)),
    ("git", handler!(git::run, trouble = 128)),
    ("grep", handler!(grep::run, trouble = 2)),
    ("gunzip", handler!(gzip::run, trouble = 1)),
    ("gzip", handler!(gzip::run, trouble = 1)),
    ("head", handler!(pieces::head, trouble = 1)),
    ("ln", handler!(place::ln, trouble = 1)),
    ("ls", handler!(ls::run, trouble = 2)),
    ("mkdir", handler!(entries::mkdir, trouble = 1)),
    ("mv", handler!(place::mv, trouble = 1)),
    ("numfmt", handler!(numfmt::run, trouble = 2)),
    ("patch", handler!(patch::run, trouble = 2)),
    ("pwd", handler!(paths::pwd, trouble = 1)),
    ("readlink", handler!(paths::readlink, trouble = 1)),
    ("realpath", handler!(paths::realpath, trouble = 1)),
    ("rm", handler!(entries::rm, trouble = 1)),
    ("sed", handler!(sed::run, trouble = 1)),
    ("seq", handler!(seq::run, trouble = 1)),
    ("sleep", handler!(time::sleep, trouble = 1)),
    ("sort", handler!(sort::sort, trouble = 2)),
    ("split", handler!(pieces::split, trouble = 1)),
    ("stat", handler!(stat::run, trouble = 1)),
    ("tac", handler!(sort::tac, trouble = 1)),
    ("tar", handler!(tar::run, trouble = 2)),
    ("tee", handler!(pieces::tee, trouble = 1)),
    ("timeout", handler!(time::timeout, trouble = 125)),
    ("tr", handler!(tr::run, trouble = 1)),
    ("uniq", handler!(sort::uniq, trouble = 1)),
    ("unzip", handler!(zip::unzip, trouble = 9)),
    ("wc", handler!(wc::run, trouble = 1)),
    ("xargs", handler!(xargs::run, trouble = 1)),
    ("xxd", handler!(bytes::xxd, trouble = 2)),
    ("yes", handler!(yes::run, trouble = 1)),
    ("zcat", handler!(gzip::run, trouble = 1)),
    ("zip", handler!(zip::zip, trouble = 16)),
];

/// Each utility with its name.
pub(crate) fn all() -> Vec<(&'static str, Handler)> {
    let bundled = bundled::names().map(|name| (name, handler!(bundled::run, trouble = 1)));
    ALL.into_iter().chain(bundled).collect()
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    ALL.into_iter().map(|(name, _)| name).chain(bundled::names())
}

pub(crate) fn has(name: &str) -> bool {
    names().any(|own| own == name)
}
