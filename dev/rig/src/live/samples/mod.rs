//! `--samples`: makes roles one after another, and records when IAM, STS and KMS accept each.

mod account;
mod ask;
mod http;
mod record;
mod role;
mod summary;
mod watch;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::future::try_join_all;
use iamready::readiness::{parse_duration, show_duration};

use super::interrupt::Interrupt;
use account::{Account, SignedIn};
use ask::{Source, Subject};
use record::{Csv, Sample};
use watch::Schedule;

/// `--samples` runs no Terraform, so it is refused with any of these.
const TERRAFORM_FLAGS: [&str; 4] = ["examples", "variables", "executable", "state_in"];

#[derive(clap::Args)]
#[command(next_help_heading = "Sampling")]
#[group(id = "sampling", requires = "samples", conflicts_with_all = TERRAFORM_FLAGS)]
pub struct Options {
    /// Apply no scenario: make N roles in turn, and record when IAM, STS and KMS accept each
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub samples: Option<u32>,
    /// Where the measurements go. It must not exist yet
    #[arg(long, value_name = "FILE", default_value = "iamready-samples.csv")]
    csv: PathBuf,
    /// How long STS and KMS are left alone for every third role
    #[arg(long, value_name = "DURATION", default_value = "12s", value_parser = duration)]
    late: Duration,
    /// Stop asking a service once it has accepted the role this many times in a row
    #[arg(long, value_name = "N", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    in_a_row: u32,
    /// Stop asking a service that still refuses the role this long after it was made
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    give_up: Duration,
}

/// What every role of one run shares.
pub struct Run<'a> {
    pub options: &'a Options,
    pub account: &'a str,
    pub region: &'a str,
    pub prefix: &'a str,
    pub interrupt: &'a Interrupt,
}

impl Run<'_> {
    /// Stops at the first failure. The roles measured until then stay in the CSV and the summary.
    pub async fn sample(&self, count: u32, report: &mut dyn Write) -> Result<()> {
        let Options { csv: path, late, give_up, .. } = self.options;
        ensure!(late < give_up, "`--late` must be less than `--give-up`");
        let mut csv = Csv::create(path)?;
        let mut samples = Vec::new();
        let outcome = self.fill(count, &mut csv, &mut samples, report).await;
        if samples.is_empty() {
            // An empty file would only be in the way of the next run.
            drop(csv);
            let _ = std::fs::remove_file(path);
        } else {
            let summary = summary::write(&samples, *late);
            let printed = writeln!(report, "\n{summary}\nThe rows are in {}.", path.display());
            return outcome.and(printed.map_err(Into::into));
        }
        outcome
    }

    async fn fill(
        &self,
        count: u32,
        csv: &mut Csv,
        samples: &mut Vec<Sample>,
        report: &mut dyn Write,
    ) -> Result<()> {
        let account = Account::new(self.account, self.region).await?;
        let sources = self.unless_interrupted(self.choose_sources(&account, report)).await?;
        for number in 1..=count {
            let caller = self.unless_interrupted(account.sign_in()).await?;
            let name = format!("{}-{number}", self.prefix);
            // Ctrl-C waits for this call: a dropped one could make the role after its removal.
            let creation = role::create(&caller, &name).await;
            let recorded = async {
                let subject = creation.subject()?;
                let sample = self.measure(number, &caller, subject, &sources);
                let sample = self.unless_interrupted(sample).await?;
                csv.append(&sample)?;
                // Output may be a pipe that Ctrl-C has closed, which must not stop the removal.
                let _ = writeln!(report, "Role {number} of {count}{}", summary::line(&sample));
                let is_assumed = sample.of(Source::Sts).is_some_and(|seen| seen.accepted > 0);
                samples.push(sample);
                ensure!(
                    is_assumed,
                    "STS refused the role for all of {}. That may be no delay at all: check that \
                     no policy or SCP denies the caller `sts:AssumeRole`",
                    show_duration(self.options.give_up)
                );
                Ok(())
            };
            match (recorded.await, role::remove(&account, caller, &name, &creation).await) {
                (Ok(()), removed) => removed?,
                (Err(error), Ok(())) => {
                    bail!("role {number} failed, and nothing is left in the account: {error:#}")
                }
                (Err(error), Err(left)) => bail!("role {number} failed: {error:#}\n{left:#}"),
            }
        }
        Ok(())
    }

    /// Leaves out a way of asking KMS whose answers would say nothing about a role.
    async fn choose_sources(
        &self,
        account: &Account,
        report: &mut dyn Write,
    ) -> Result<Vec<Source>> {
        let caller = account.sign_in().await?;
        let made_up = Subject::made_up(&caller, &format!("{}-control", self.prefix));
        let mut sources = Vec::new();
        for source in Source::ALL {
            match ask::doubt(&caller, source, &made_up).await? {
                Some(why) => writeln!(report, "{} is left out: {why}.", source.title())?,
                None => sources.push(source),
            }
        }
        Ok(sources)
    }

    async fn measure(
        &self,
        number: u32,
        caller: &SignedIn,
        subject: &Subject,
        sources: &[Source],
    ) -> Result<Sample> {
        let Options { late, in_a_row, give_up, .. } = *self.options;
        // Interleaved, so that a change in AWS during the run falls on both groups.
        let is_late = number % 3 == 2;
        let watches = sources.iter().map(|&source| async move {
            // A gate reads IAM at once, however late it asks the others.
            let start = if is_late && source != Source::Iam { late } else { Duration::ZERO };
            let schedule = Schedule { made: subject.made, start, in_a_row, give_up };
            let seen = watch::watch(schedule, || ask::ask(caller, source, subject)).await;
            anyhow::Ok((source, seen.with_context(|| format!("cannot ask {}", source.title()))?))
        });
        Ok(Sample { number, is_late, seen: try_join_all(watches).await? })
    }

    async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.interrupt.cancelled() => Err(anyhow!("interrupted")),
            outcome = work => outcome,
        }
    }
}

fn duration(text: &str) -> Result<Duration> {
    let duration = parse_duration(text).context("write it like `30s` or `2m`")?;
    ensure!(duration <= Duration::from_secs(3600), "it must be at most an hour");
    Ok(duration)
}
