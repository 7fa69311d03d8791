//! The time and memory of whole processes.

use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const LEAST_RUNS: usize = 11;
const LEAST_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Cost {
    /// The fastest run: other work on the machine only ever adds time.
    pub time: Duration,
    pub median: Duration,
    pub peak_kib: u64,
}

impl Cost {
    pub fn of(mut times: Vec<Duration>) -> Cost {
        times.sort();
        Cost { time: times[0], median: times[times.len() / 2], peak_kib: 0 }
    }
}

/// Runs command lines in a folder. `gcn-*` means the tool in `tools`.
pub struct Runner<'a> {
    pub tools: &'a Path,
    pub folder: &'a Path,
}

impl Runner<'_> {
    /// Words are split at blanks.
    pub fn run(&self, line: &str) -> Result<()> {
        let mut words = line.split_whitespace().map(|word| match word.starts_with("gcn-") {
            true => self.tools.join(word).into_os_string(),
            false => word.into(),
        });
        let mut command = Command::new(words.next().context("an empty command")?);
        let status = command.args(words).current_dir(self.folder).stdout(Stdio::null()).status();
        ensure!(status.with_context(|| format!("cannot run `{line}`"))?.success(), "`{line}` failed");
        Ok(())
    }

    /// Takes the commands in turn, so that a busy spell of the machine slows them alike.
    pub fn costs<const COUNT: usize>(&self, lines: [&str; COUNT]) -> Result<[Cost; COUNT]> {
        let mut times = lines.map(|_| Vec::new());
        let start = Instant::now();
        while times[0].len() < LEAST_RUNS || start.elapsed() < LEAST_TIME {
            for (line, times) in lines.iter().zip(&mut times) {
                times.push(timed(|| self.run(line))?);
            }
        }
        let mut costs = times.map(Cost::of);
        for (line, cost) in lines.iter().zip(&mut costs) {
            self.run(&format!("time --format=%M --output=peak {line}"))?;
            cost.peak_kib = std::fs::read_to_string(self.folder.join("peak"))?.trim().parse()?;
        }
        Ok(costs)
    }
}

pub fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}
