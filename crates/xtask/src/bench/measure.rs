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
    /// Words are split at blanks. With the word `!`, the command may report on its input and exit with 1.
    pub fn run(&self, line: &str) -> Result<()> {
        let may_object = line.split_whitespace().any(|word| word == "!");
        let mut words =
            line.split_whitespace().filter(|&word| word != "!").map(|word| match word.starts_with("gcn-") {
                true => self.tools.join(word).into_os_string(),
                false => word.into(),
            });
        let mut command = Command::new(words.next().context("an empty command")?);
        command.args(words).current_dir(self.folder).stdout(Stdio::null());
        command.stderr(if may_object { Stdio::null() } else { Stdio::inherit() });
        let status = command.status().with_context(|| format!("cannot run `{line}`"))?;
        ensure!(status.success() || may_object && status.code() == Some(1), "`{line}` failed");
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
            cost.peak_kib = self.once(line)?.peak_kib;
        }
        Ok(costs)
    }

    /// For work that takes too long to repeat.
    pub fn once(&self, line: &str) -> Result<Cost> {
        let time = timed(|| self.run(&format!("time --quiet --format=%M --output=peak {line}")))?;
        Ok(Cost { time, median: time, peak_kib: std::fs::read_to_string(self.folder.join("peak"))?.trim().parse()? })
    }
}

pub fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}

pub fn milliseconds(time: Duration) -> String {
    let value = time.as_secs_f64() * 1e3;
    format!("{value:.*} ms", [10.0, 1.0, 0.1].iter().filter(|&&bound| value < bound * 10.0).count())
}

pub fn times(ours: Cost, theirs: Cost) -> String {
    let (ratio, of_medians) = (theirs.time.div_duration_f64(ours.time), theirs.median.div_duration_f64(ours.median));
    format!("{} | {} | {ratio:.1}x | {of_medians:.1}x", milliseconds(ours.time), milliseconds(theirs.time))
}

pub fn mebibytes(cost: Cost) -> String {
    format!("{:.0} MiB", cost.peak_kib as f64 / 1024.0)
}
