//! Runs a job on each code object of a file that the options select.

use super::{Event, Inspector};
use crate::code_object::CodeObject;
use crate::error::{Error, Result};
use crate::jobs::members::{Member, visit_groups};
use gcn_threads::{map_in_order, threads_for};
use std::collections::BTreeSet;

/// A result for one member, with the warnings that came up on the way.
type Outcome<T> = (Result<T>, Vec<String>);

impl Inspector<'_> {
    /// Runs `work` on the selected members, several at once, and gives `consume` the results in order.
    pub(crate) fn each_selected<T: Send>(
        &self,
        work: impl Fn(&Member, &mut Vec<String>) -> Result<T> + Sync,
        mut consume: impl FnMut(&Member, T, &mut Vec<String>) -> Result<()>,
    ) -> Result<()> {
        let options = self.options;
        let mut targets = BTreeSet::new();
        let mut wanted = 0;
        let mut selected = 0;
        let attempt = |&(_, member): &(usize, &Member)| -> Option<Outcome<T>> {
            let mut warnings = Vec::new();
            if let Some(damage) = member.damage {
                return Some((Err(Error::input(damage)), warnings));
            }
            let result = match self.has_selected_kernel(member) {
                Ok(true) => work(member, &mut warnings),
                Ok(false) => return None,
                Err(error) => Err(error),
            };
            Some((result, warnings))
        };
        visit_groups(self.file, options, |members, share| {
            let present = members.iter().filter(|member| !member.bytes.is_empty() || options.raw);
            targets.extend(present.clone().map(|it| it.target.map_or("unknown".to_owned(), |id| id.to_string())));
            let chosen: Vec<_> = present.filter(|member| member.is_wanted(options)).enumerate().collect();
            wanted += chosen.len();
            let threads = threads_for(chosen.iter().map(|(_, member)| member.bytes.len()).sum(), options.threads);
            map_in_order(&chosen, threads, attempt, |&(position, member), outcome| {
                if let Some((result, mut warnings)) = outcome {
                    selected += 1;
                    let result = result.and_then(|done| consume(member, done, &mut warnings));
                    self.conclude(member, (result, warnings))?;
                }
                let done = (position + 1) as f64 / chosen.len() as f64;
                (self.observer)(Event::Progress(share.start + (share.end - share.start) * done));
                Ok(())
            })
        })?;
        match (targets.is_empty(), wanted, selected) {
            (true, ..) => Err(Error::input("the file holds no AMD GPU code objects")),
            (_, 0, _) => {
                let targets = targets.into_iter().collect::<Vec<_>>().join(", ");
                Err(Error::Input(format!("no code object is selected; the file has code for {targets}")))
            }
            (_, _, 0) => Err(Error::input("no kernel matches; --kernels lists them, and a pattern can have * and ?")),
            _ => Ok(()),
        }
    }

    pub(crate) fn collect_selected<T: Send>(&self, describe: impl Fn(&Member) -> T + Sync) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each_selected(
            |member, _| Ok(describe(member)),
            |_, item, _| {
                all.push(item);
                Ok(())
            },
        )?;
        Ok(all)
    }

    fn has_selected_kernel(&self, member: &Member) -> Result<bool> {
        let patterns = &self.options.kernels;
        let has_one = |object: CodeObject| object.kernels.iter().any(|kernel| patterns.match_kernel(&kernel.name));
        Ok(patterns.is_empty() || (member.is_code && has_one(member.open(self.options)?)))
    }

    fn conclude(&self, member: &Member, (result, warnings): Outcome<()>) -> Result<()> {
        for message in warnings {
            (self.observer)(Event::Warning { object: self.title(member), message });
        }
        match result {
            Err(Error::Input(message)) if self.is_container() => {
                (self.observer)(Event::Error { object: self.title(member), message });
                Ok(())
            }
            result => result,
        }
    }
}
