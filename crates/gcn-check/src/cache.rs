//! What the rules work out once for all the functions of one code object.

use crate::hazards::Rules;
use crate::rules::policy::Policy;
use crate::setting::declared::Declared;
use crate::setting::tables::ByForm;
use crate::waits::Traffic;
use gcn_flow::{Function, Kernel, Program};
use gcn_hsa::metadata::{self, Metadata};
use gcn_isa::Target;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// A target, whether a policy has chosen among its rules, and whether the code is replayed.
type Choice = (Target, bool, bool);

pub(crate) struct ObjectCache<'p> {
    program: &'p Program<'p>,
    /// By the symbol on the launch record.
    pub described: BTreeMap<&'p [u8], metadata::Kernel<'p>>,
    pub traffic: ByForm<Traffic>,
    hazards: RefCell<Vec<(Choice, Rc<Rules>)>>,
}

impl<'p> ObjectCache<'p> {
    pub fn new(program: &'p Program<'p>, documents: &'p [Metadata]) -> ObjectCache<'p> {
        let kernels = documents.iter().flat_map(Metadata::kernels);
        let described = kernels.filter_map(|kernel| Some((kernel.symbol()?.as_bytes(), kernel))).collect();
        ObjectCache { program, described, traffic: ByForm::default(), hazards: RefCell::default() }
    }

    pub fn symbol(&self, kernel: &Kernel) -> &'p [u8] {
        &self.program.object.symbol(kernel.symbol).name
    }

    pub fn declared(&self, kernel: &'p Kernel) -> Declared<'p> {
        Declared::new(kernel, self.described.get(self.symbol(kernel)).copied())
    }

    pub fn kernel_of(&self, function: &Function<'p>) -> Option<Declared<'p>> {
        function.kernel.map(|kernel| self.declared(kernel))
    }

    /// There is only one policy.
    pub fn hazards(&self, target: Target, policy: Option<&Policy>, replays: bool) -> Rc<Rules> {
        let (mut known, choice) = (self.hazards.borrow_mut(), (target, policy.is_some(), replays));
        known
            .iter()
            .find(|it| it.0 == choice)
            .map(|it| it.1.clone())
            .unwrap_or_else(|| known.push_mut((choice, Rc::new(Rules::new(target, policy, replays)))).1.clone())
    }
}
