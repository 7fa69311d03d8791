//! The places where the analysis lost track, so that silence means that the code was checked.

use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::rules::policy::Class;
use crate::setting::context::Context;
use gcn_flow::Loss;

pub(crate) fn check<'c>(context: &'c Context) -> impl Iterator<Item = Finding> + 'c {
    let runs = context.body.losses.chunk_by(|a, b| a.1 == b.1 && a.0 + 1 == b.0);
    runs.map(|run| run[0]).map(|(index, loss)| {
        let (message, advice) = match loss {
            Loss::Undecodable => (
                "these bytes are no instruction, and are checked as if they did nothing",
                "write an instruction, or jump over data",
            ),
            Loss::Call => (
                "the checker cannot tell what this calls, or what that leaves in flight",
                "call a label, or keep the return address in `s[30:31]` and follow the calling convention",
            ),
            Loss::Jump => (
                "the checker cannot tell where this goes, and checks nothing across it",
                "jump to a label, or wait for everything first and allow this",
            ),
            Loss::Limit => (
                "too many subroutines or jumps run into the same code to follow them all",
                "wait for everything first and allow this",
            ),
            Loss::Banks => (
                "paths with different VGPR banks meet before this, and it is checked for only one of them",
                "select the banks again after the label",
            ),
            Loss::Index => (
                "M0 chooses a register here, and only the one that is named is checked",
                "wait for all loads to those registers first",
            ),
        };
        // Compilers index arrays in registers.
        context
            .finding(RuleName::UNCHECKED, index, message)
            .of_class(Class::strict_if(loss == Loss::Index))
            .advising(advice)
    })
}
