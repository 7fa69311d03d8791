//! Sources of any size for gfx942, each heavy in one thing.

pub type Generator = fn(usize) -> String;

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

/// No two neighbouring lines are the same.
pub fn instructions(count: usize) -> String {
    numbered(count, |index| {
        let (a, b, c) = (index % 61, index * 7 % 59, index % 47);
        match index % 5 {
            0 => format!("    v_fma_f32 v{a}, v{b}, s{c}, v{a}\n"),
            1 => format!("    global_load_dword v{a}, v{b}, s[4:5] offset:{}\n", 4 * c),
            2 => format!("    s_add_u32 s{c}, s{b}, {index}\n"),
            3 => format!("    v_lshlrev_b32 v{a}, {}, v{b}\n", c % 32),
            _ => format!("    s_waitcnt vmcnt({})\n", c % 8),
        }
    })
}

pub fn symbols(count: usize) -> String {
    numbered(count, |index| format!(".globl function{index}\nfunction{index}:\n    s_endpgm\n"))
}

pub fn functions(count: usize) -> String {
    numbered(count, |index| format!(".p2align 4\nfunction{index}:\n    s_cbranch_scc0 function{index}\n    s_endpgm\n"))
}

pub fn sections(count: usize) -> String {
    numbered(count, |index| format!(".section .text.part{index},\"ax\",@progbits\n    s_endpgm\n"))
}

pub fn macro_calls(count: usize) -> String {
    let definitions = r"
.set v_sum, 64
.set v_in, 16
.set s_base, 8
.macro load_and_add sum, input, offset
    global_load_dwordx2 v[\input:\input+1], v0, s[s_base:s_base+1] offset:\offset*8
    v_fmac_f32 v[\sum], v[\input], v[\input+1]
.endm
";
    let call = |index| format!("    load_and_add v_sum+{}, v_in+2*{}, {}\n", index % 61, index % 19, index % 127);
    definitions.to_owned() + &numbered(count, call)
}

/// A different mistake on each line, of the kinds whose hints take a search.
pub fn mistakes(count: usize) -> String {
    numbered(count, |index| match index % 6 {
        0 => format!("    v_add_f{index} v0, v1, v2\n"),
        1 => format!("    s_mov_b32 s0, v{}\n", index % 256),
        2 => format!("    .lung{index} 1\n"),
        3 => format!("    s_branch nowhere{index}\n"),
        4 => format!("    global_load_dword v0, v[2:3], off ofset:{index}\n"),
        _ => format!("    v_mov_b32 v0, (1 + {index}\n"),
    })
}

pub fn kernel(name: &str, instruction_count: usize) -> String {
    format!(
        ".text\n.globl {name}\n.p2align 8\n.type {name},@function\n{name}:\n{}    s_endpgm\n\
         .rodata\n.p2align 6\n.amdhsa_kernel {name}\n.amdhsa_next_free_vgpr 64\n.amdhsa_next_free_sgpr 64\n\
         .amdhsa_accum_offset 64\n.end_amdhsa_kernel\n",
        instructions(instruction_count - 1)
    )
}

pub fn kernels(count: usize) -> String {
    numbered(count, |index| kernel(&format!("kernel{index}"), 10))
}

pub fn blocks(count: usize) -> String {
    let body = r"
    .arg data, global
    .input kernarg_ptr, workitem_id_x
    .sgpr base:2
    .vgpr at, x
    s_load_dwordx2 base, kernarg_ptr, arg.data
    v_lshlrev_b32 at, 2, workitem_id_x
    global_load_dword x, at, base
    v_add_f32 x, x, x
    global_store_dword at, x, base
    s_endpgm
";
    numbered(count, |index| format!(".gcn_kernel kernel{index}{body}.end_gcn_kernel\n"))
}
