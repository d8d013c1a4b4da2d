//! `find`: walks the trees, and evaluates an expression for each entry.

mod parse;
mod printf;
mod test;

use std::pin::Pin;

use fumehood_sdk::fs::{self, Kind};

use crate::call::{Call, Result, at};
use crate::files::{Found, Walk, base_name};
use crate::programs::{self, MOST_ARGUMENT_BYTES};
use parse::{Exec, Expression, Query};

/// The paths that one `-exec ... +` has gathered.
#[derive(Clone, Default)]
struct Batch {
    paths: Vec<String>,
    bytes: usize,
}

struct Finder<'a> {
    query: &'a Query,
    /// One for each of the query's commands.
    batches: Vec<Batch>,
    is_pruned: bool,
    has_quit: bool,
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let query = Query::parse(call)?;
    let batches = vec![Batch::default(); query.commands.len()];
    let mut finder = Finder { query: &query, batches, is_pruned: false, has_quit: false };
    for start in &query.starts {
        let follows = query.follows_starts || start.ends_with('/');
        match Walk::new(start, call.path(start), follows) {
            Ok(walk) => finder.walk(call, walk.following_links(query.follows_links)).await?,
            Err(error) => call.fail(at(&format!("'{start}'"))(error)).await?,
        }
    }
    for index in 0..query.commands.len() {
        finder.run_batch(call, index).await?;
    }
    Ok(0)
}

impl Finder<'_> {
    async fn walk(&mut self, call: &mut Call<'_>, mut walk: Walk) -> Result<()> {
        // The folders that are visited after their contents.
        let mut postponed: Vec<Found> = Vec::new();
        while let Some(found) = walk.next().filter(|_| !self.has_quit) {
            self.is_pruned = false;
            if self.query.is_depth_first {
                postponed.push(found.clone());
            } else {
                self.visit(call, &found).await?;
            }
            let descends = found.kind == Kind::Dir && found.depth < self.query.most_depth;
            if descends
                && !self.is_pruned
                && let Err(error) = walk.enter(&found)
            {
                call.fail(at(&format!("'{}'", found.shown))(error)).await?;
            }
            while let Some(done) = postponed.pop_if(|last| walk.next_depth() <= Some(last.depth)) {
                self.visit(call, &done).await?;
            }
        }
        Ok(())
    }

    async fn visit(&mut self, call: &mut Call<'_>, found: &Found) -> Result<()> {
        if found.depth >= self.query.least_depth && !self.has_quit {
            self.evaluate(call, &self.query.expression, found).await?;
        }
        Ok(call.flush_if_full().await?)
    }

    fn evaluate<'a>(
        &'a mut self,
        call: &'a mut Call<'_>,
        expression: &'a Expression,
        found: &'a Found,
    ) -> Pin<Box<dyn Future<Output = Result<bool>> + Send + 'a>> {
        Box::pin(async move {
            match expression {
                Expression::All(parts) | Expression::Any(parts) => {
                    let decisive = matches!(expression, Expression::Any(_));
                    for part in parts {
                        if self.evaluate(call, part, found).await? == decisive || self.has_quit {
                            return Ok(decisive);
                        }
                    }
                    return Ok(!decisive);
                }
                Expression::Not(inner) => return Ok(!self.evaluate(call, inner, found).await?),
                Expression::Test(test) => return test.holds(found),
                Expression::Print(format) => call.print(printf::apply(format, found)?),
                Expression::Prune => self.is_pruned = true,
                Expression::Quit => self.has_quit = true,
                Expression::Delete => return delete(call, found).await,
                Expression::Exec(index) => return self.exec(call, *index, found).await,
            }
            Ok(true)
        })
    }

    async fn exec(&mut self, call: &mut Call<'_>, index: usize, found: &Found) -> Result<bool> {
        let Exec { words, is_batched, is_in_folder } = &self.query.commands[index];
        if *is_batched {
            let batch = &mut self.batches[index];
            batch.paths.push(found.shown.clone());
            batch.bytes += found.shown.len() + 1;
            if batch.bytes >= MOST_ARGUMENT_BYTES {
                self.run_batch(call, index).await?;
            }
            return Ok(true);
        }
        let path = match is_in_folder {
            true => format!("./{}", base_name(&found.shown)),
            false => found.shown.clone(),
        };
        let words: Vec<String> = words.iter().map(|word| word.replace("{}", &path)).collect();
        let folder = is_in_folder.then(|| call.path(&format!("{}/..", found.path)));
        succeeds(call, &words, folder).await
    }

    async fn run_batch(&mut self, call: &mut Call<'_>, index: usize) -> Result<()> {
        let Batch { paths, .. } = std::mem::take(&mut self.batches[index]);
        let words = [self.query.commands[index].words.as_slice(), &paths].concat();
        if !paths.is_empty() && !succeeds(call, &words, None).await? {
            call.has_failed = true;
        }
        Ok(())
    }
}

async fn succeeds(call: &mut Call<'_>, words: &[String], folder: Option<String>) -> Result<bool> {
    let mut launch = programs::of_command(words);
    launch.folder = folder;
    launch.has_no_stdin = true;
    Ok(launch.run(call).await?.map_err(at(&words[0]))? == 0)
}

async fn delete(call: &mut Call<'_>, found: &Found) -> Result<bool> {
    let removed = match found.kind {
        _ if found.shown == "." => Ok(()),
        Kind::Dir => fs::remove_dir(&found.path),
        _ => fs::remove_file(&found.path),
    };
    let Err(error) = removed else { return Ok(true) };
    call.fail(at(&format!("cannot delete '{}'", found.shown))(error)).await?;
    Ok(false)
}
