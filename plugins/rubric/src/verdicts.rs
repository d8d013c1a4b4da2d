//! The two verifiers: one response by itself, and one against a baseline.

use std::io::ErrorKind;

use fumehood_sdk::text::decode;
use fumehood_sdk::{
    Context, Finding, Result, Verdict, anyhow, bail, ensure, fs, input, json, needs, random,
    verifier,
};

use crate::blind::Names;
use crate::opinion::{COMPARE, GRADE, Judge, Label};
use crate::panel::{Details, Opinion, Panel, word};

const MAX_TEXT: u64 = 1 << 20;

/// Declares an input with the fields that both verifiers have. Serde cannot both flatten a struct
/// and refuse unknown fields.
macro_rules! judged {
    ($name:ident { $($more:tt)* }) => {
        #[input]
        struct $name {
            /// What makes a response good.
            rubric: Option<String>,
            /// The same, as a file.
            rubric_file: Option<String>,
            /// The text to judge.
            #[submission]
            response: Option<String>,
            /// The same, as a file.
            #[submission]
            response_file: Option<String>,
            /// What the response was asked to do.
            task: Option<String>,
            /// A good answer, for the judge to go by.
            reference: Option<String>,
            /// The same, as a file.
            reference_file: Option<String>,
            /// One judge, as `PROVIDER/ID`.
            model: Option<String>,
            /// Where the API is, for each judge that does not say.
            base_url: Option<String>,
            /// Which API that is, for each judge that does not say.
            protocol: Option<chat::Protocol>,
            /// How each judge that does not say is sampled.
            sampling: Option<chat::Sampling>,
            /// Several judges.
            #[serde(default)]
            judges: Vec<Judge>,
            /// How many judges must give the same label, by default all.
            quorum: Option<usize>,
            /// Names to take out of what the judges read, such as the candidates' models.
            #[serde(default)]
            hide: Vec<String>,
            /// The `configuration` of an earlier verdict. Any change to it is then an error.
            frozen: Option<String>,
            /// A name for this case, by which `agreement` matches it with other labels.
            item: Option<String>,
            $($more)*
        }

        impl $name {
            fn case(self, instructions: &str, settings: fumehood_sdk::Value) -> Result<Case> {
                let rubric = required("rubric", self.rubric, self.rubric_file)?;
                let mut judges = self.judges;
                let one = |model| Judge { model, ..Judge::default() };
                judges.extend(self.model.map(one));
                for judge in &mut judges {
                    judge.base_url = judge.base_url.take().or(self.base_url.clone());
                    judge.protocol = judge.protocol.or(self.protocol);
                    judge.sampling = judge.sampling.take().or(self.sampling.clone());
                }
                let panel = Panel::new((instructions, &rubric), judges, self.quorum, settings)?;
                panel.hold_to(self.frozen.as_deref())?;
                let task = text("task", self.task, None)?;
                let reference = text("reference", self.reference, self.reference_file)?;
                Ok(Case {
                    panel,
                    names: Names::new(&self.hide)?,
                    context: [("task", task), ("reference", reference)],
                    response: response(self.response, self.response_file)?,
                    item: self.item,
                })
            }
        }
    };
}

judged!(Grade {});
judged!(Compare {
    /// The text to compare it with.
    baseline: Option<String>,
    /// The same, as a file.
    baseline_file: Option<String>,
    /// Whether each judge is asked again with the two swapped, as it is by default.
    both_orders: Option<bool>,
});

/// A response's text, or the label that it gets with no judge, and why.
type Response = std::result::Result<String, (Label, String)>;

struct Case {
    panel: Panel,
    names: Names,
    context: [(&'static str, Option<String>); 2],
    response: Response,
    item: Option<String>,
}

impl Case {
    fn ask(
        &self,
        texts: &[(&str, &str)],
        choices: &[(&'static str, Label)],
    ) -> Result<Vec<Opinion>> {
        let context =
            self.context.iter().filter_map(|(name, text)| Some((*name, text.as_deref()?)));
        let hidden: Vec<_> = context
            .chain(texts.iter().copied())
            .map(|(k, text)| (k, self.names.hide(text)))
            .collect();
        let members: Vec<_> = hidden.iter().map(|(name, text)| (*name, text.as_str())).collect();
        self.panel.ask(&members, choices)
    }

    fn verdict(self, opinions: Vec<Opinion>) -> Verdict {
        let (unasked, why) = self.response.err().unzip();
        let details = self.panel.sum(self.item, opinions, unasked.unwrap_or(Label::Invalid));
        let summary = why.unwrap_or_else(|| summary(&details));
        let mut verdict = match details.label {
            Label::Pass | Label::Response => Verdict::pass(summary),
            Label::Fail | Label::Baseline | Label::BothBad => Verdict::fail(summary),
            _ => Verdict::undecided(summary),
        };
        // The mean over the judges, if every one of them could decide.
        let mut labels: Vec<Label> = details.labels.values().copied().collect();
        labels.extend(unasked);
        let credit = labels.iter().map(|label| match label {
            Label::Pass | Label::Response => Some(1.0),
            Label::Tie => Some(0.5),
            Label::Fail | Label::Baseline | Label::BothBad => Some(0.0),
            _ => None,
        });
        verdict.score = credit.sum::<Option<f64>>().map(|sum| sum / labels.len() as f64);
        let against = |opinion: &&Opinion| !matches!(opinion.label, Label::Pass | Label::Response);
        let against = details.opinions.iter().filter(against);
        verdict.findings.extend(against.map(|opinion| Finding::new(opinion.describe())));
        verdict.details(details)
    }
}

fn summary(details: &Details) -> String {
    let meaning = match details.label {
        Label::Pass => "the response meets the rubric",
        Label::Fail => "the response does not meet the rubric",
        Label::Response => "the response is better than the baseline",
        Label::Baseline => "the baseline is better than the response",
        Label::Tie => "the response and the baseline are tied",
        Label::BothBad => "the response and the baseline are both bad",
        Label::Unjudgeable => "it cannot be judged by this rubric",
        Label::Inconsistent => "the choice changed with the order",
        Label::Invalid => "no label was given",
        Label::Split => "the judges disagree",
    };
    let votes = details.labels.iter().map(|(judge, label)| format!("{judge}: {}", word(*label)));
    format!("{meaning} ({})", votes.collect::<Vec<_>>().join(", "))
}

/// Has models judge whether a response meets a rubric.
#[verifier]
#[needs("HTTP POST to a model's API")]
fn grade(input: Grade) -> Result<Verdict> {
    let case = input.case(GRADE, json!({}))?;
    let choices =
        [("pass", Label::Pass), ("fail", Label::Fail), ("unjudgeable", Label::Unjudgeable)];
    let opinions = match &case.response {
        Ok(response) => case.ask(&[("response", response)], &choices)?,
        Err(_) => Vec::new(),
    };
    Ok(case.verdict(opinions))
}

/// Has models judge whether a response is better than a baseline, without knowing which is which.
#[verifier]
#[needs("HTTP POST to a model's API")]
fn compare(mut input: Compare) -> Result<Verdict> {
    let baseline = required("baseline", input.baseline.take(), input.baseline_file.take())?;
    let both_orders = input.both_orders.unwrap_or(true);
    let case = input.case(COMPARE, json!({"both_orders": both_orders}))?;
    let Ok(response) = &case.response else {
        return Ok(case.verdict(Vec::new()));
    };
    let mut sides = [(Label::Response, response), (Label::Baseline, &baseline)];
    let mut coin = [0];
    random::fill(&mut coin);
    sides.rotate_left(usize::from(coin[0] & 1));
    let mut opinions = Vec::new();
    for _ in 0..=u8::from(both_orders) {
        let [(a, first), (b, second)] = sides;
        let choices = [
            ("a", a),
            ("b", b),
            ("tie", Label::Tie),
            ("both-bad", Label::BothBad),
            ("unjudgeable", Label::Unjudgeable),
        ];
        for mut opinion in case.ask(&[("a", first), ("b", second)], &choices)? {
            opinion.first = Some(a);
            opinions.push(opinion);
        }
        sides.reverse();
    }
    Ok(case.verdict(opinions))
}

/// A text that is given as itself or as a file, with Unix line ends.
fn text(name: &str, given: Option<String>, file: Option<String>) -> Result<Option<String>> {
    let too_long = || format!("the {name} is over the limit of 1 MiB");
    let text = match (given, file) {
        (Some(_), Some(_)) => bail!("give {name} or {name}_file, and not both"),
        (given, None) => given,
        (None, Some(file)) => {
            let bytes = fs::read_unpacked(&file, MAX_TEXT)?;
            let text = decode(&bytes).map_err(|error| anyhow!("{file}: {error}"))?;
            Some(text.into_owned())
        }
    };
    ensure!(text.as_ref().is_none_or(|text| text.len() as u64 <= MAX_TEXT), too_long());
    Ok(text.map(|text| text.replace("\r\n", "\n")))
}

fn required(name: &str, given: Option<String>, file: Option<String>) -> Result<String> {
    let text = text(name, given, file)?.with_context(|| format!("give {name} or {name}_file"))?;
    ensure!(!text.trim().is_empty(), "the {name} is empty");
    Ok(text)
}

/// What is wrong with a response is a verdict on it, and no error of the verifier's.
fn response(given: Option<String>, file: Option<String>) -> Result<Response> {
    ensure!(given.is_some() != file.is_some(), "give one of response and response_file");
    Ok(match text("response", given, file) {
        Ok(Some(text)) if !text.trim().is_empty() => Ok(text),
        Ok(_) => Err((Label::Fail, "the response is empty".to_owned())),
        Err(error) => {
            let missing = |error: &std::io::Error| error.kind() == ErrorKind::NotFound;
            let missing = error.downcast_ref().is_some_and(missing);
            Err((if missing { Label::Fail } else { Label::Unjudgeable }, error.to_string()))
        }
    })
}
