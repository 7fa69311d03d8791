//! Barriers, workgroups that wait for each other, and what stops a run.

use crate::harness::Kernel;
use gcn_run::{Rule, WaveId};

fn with_waves(processor: &str, waves: u32, body: &str) -> Kernel {
    let mut kernel = Kernel::new(processor, body);
    kernel.workgroup *= waves;
    kernel
}

#[test]
fn holds_waves_at_a_barrier_until_all_have_come_or_ended() {
    for (processor, barrier) in [("gfx1100", "s_barrier"), ("gfx1201", "s_barrier_signal -1\ns_barrier_wait -1")] {
        let body = format!(
            "v_lshlrev_b32 v1, 2, v0
            ds_store_b32 v1, v0
            v_cmp_gt_u32 vcc_lo, 96, v0
            s_cbranch_vccnz .Lstay
            s_endpgm
            .Lstay:
            {barrier}
            ds_load_b32 v2, v1 offset:384"
        );
        assert_eq!(with_waves(processor, 4, &body).run().v[2][5], 101, "{processor}");
    }
}

#[test]
fn releases_a_named_barrier_by_its_own_members() {
    let body = "
        v_readfirstlane_b32 s4, v0
        s_cmp_eq_u32 s4, 32
        s_cbranch_scc1 .Lother
        s_mov_b32 m0, 0x20001
        s_barrier_join 1
        v_lshlrev_b32 v1, 2, v0
        ds_store_b32 v1, v0
        s_barrier_signal m0
        s_barrier_wait 1
        ds_load_b32 v2, v1 offset:256
        .Lother:
        s_barrier_signal -1
        s_barrier_wait -1";
    let mut kernel = with_waves("gfx1250", 3, body);
    kernel.directives = ".amdhsa_named_barrier_count 1".to_owned();
    assert_eq!(kernel.run().v[2][1], 65);
}

#[test]
fn stops_at_a_barrier_that_nobody_signals() {
    let stopped = with_waves("gfx1201", 2, "s_nop 0\ns_barrier_wait -1").fail();
    assert_eq!(stopped.fault.rule, Rule::Deadlock);
    assert!(stopped.fault.message.contains("0 of its 2 members"), "{}", stopped.fault.message);
    assert_eq!(stopped.instruction.unwrap().op(), gcn_isa::Op::SBarrierWait);
}

/// Each workgroup counts itself in, waits with these lines until all have, and then stores what it saw.
fn meet(workgroups: u32, threads: usize, read: &str) -> Vec<u32> {
    let body = format!(
        "s_mov_b64 exec, 1
        v_mov_b32 v1, 1
        global_atomic_add v0, v1, s[0:1]
        .Lwait:
        {read}
        s_waitcnt vmcnt(0)
        v_cmp_gt_u32 vcc, {workgroups}, v2
        s_cbranch_vccnz .Lwait
        v_lshlrev_b32 v1, 2, s2
        global_store_dword v1, v2, s[0:1] offset:4"
    );
    let mut kernel = Kernel::new("gfx942", &body);
    kernel.workgroups = workgroups;
    kernel.threads = threads;
    kernel.max_steps = 100_000_000;
    kernel.run().data[..=workgroups as usize].to_vec()
}

#[test]
fn finishes_workgroups_that_wait_for_each_other() {
    for threads in [1, 3] {
        assert_eq!(meet(300, threads, "global_load_dword v2, v0, s[0:1] sc0 sc1"), [300; 301]);
        assert_eq!(meet(40, threads, "s_sleep 1\nglobal_load_dword v2, v0, s[0:1]"), [40; 41]);
    }
    assert_eq!(meet(40, 1, "s_barrier\nglobal_load_dword v2, v0, s[0:1] sc0 sc1\ns_barrier"), [40; 41]);
    assert_eq!(meet(4, 2, "global_load_dword v2, v0, s[0:1]"), [4; 5]);
}

#[test]
fn stops_an_endless_loop_however_many_waves_are_in_it() {
    for wait in ["s_nop 0", "s_sleep 1", "global_load_dword v2, v1, s[0:1] sc0 sc1"] {
        let mut kernel = with_waves("gfx942", 4, &format!("v_mov_b32 v1, 0\n.Lagain: {wait}\ns_branch .Lagain"));
        kernel.workgroups = 20;
        kernel.threads = 2;
        assert_eq!(kernel.fail().fault.rule, Rule::StepLimit, "{wait}");
    }
}

#[test]
fn allows_exactly_the_limit_of_steps() {
    for threads in [1, 2] {
        let mut kernel = Kernel::new("gfx1100", "s_nop 0\ns_nop 1\ns_nop 2");
        kernel.threads = threads;
        kernel.max_steps = 4;
        kernel.run();
        kernel.max_steps = 2;
        assert_eq!(kernel.fail().address % 256, 8);
    }
}

#[test]
fn says_which_wave_has_trapped() {
    let body =
        "v_readfirstlane_b32 s4, v0\ns_add_u32 s4, s4, s2\ns_cmp_lg_u32 s4, 67\ns_cbranch_scc1 .Lend\ns_trap 2\n.Lend:";
    let mut kernel = with_waves("gfx942", 2, body);
    kernel.workgroups = 5;
    let stopped = kernel.fail();
    assert_eq!((stopped.fault.rule, stopped.wave), (Rule::Trap, WaveId { workgroup: [3, 0, 0], wave: 1 }));
}

#[test]
fn blames_the_jump_that_leaves_the_code() {
    let stopped = Kernel::new("gfx942", "s_nop 0\ns_setpc_b64 s[0:1]").fail();
    assert_eq!((stopped.fault.rule, stopped.address % 256), (Rule::OutOfBounds, 4));
}

#[test]
fn refuses_an_instruction_without_semantics_only_if_it_is_reached() {
    let export = "exp null off, off, off, off";
    Kernel::new("gfx900", &format!("s_branch .Lend\n{export}\n.Lend:")).run();
    let stopped = Kernel::new("gfx900", &format!("s_nop 0\n{export}")).fail();
    assert_eq!((stopped.fault.rule, stopped.address % 256), (Rule::Unsupported, 4));
}

#[test]
fn lets_other_waves_read_before_a_copy_to_lds_lands() {
    let body = "v_mov_b32 v1, 0
        ds_write_b32 v1, v1
        s_mov_b32 m0, 0
        s_barrier
        ds_read_b32 v2, v1
        global_load_lds_dword v1, s[0:1]
        v_lshlrev_b32 v1, 2, v0
        global_store_dword v1, v2, s[0:1] offset:4";
    let kernel = Kernel { data: vec![7; 257], ..with_waves("gfx942", 4, body) };
    assert_eq!(kernel.run().data[1..], [0; 256]);
}
