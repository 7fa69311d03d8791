; flags: -mcpu=gfx1010
; Padding the second branch moves the first to the faulty distance as well.
    s_branch first
    s_cbranch_scc0 second
    .fill 61, 4, 0xbf800000
first:
    .fill 2, 4, 0xbf800000
second:
    s_branch third
    .fill 62, 4, 0xbf800000
third:
.p2align 5
    s_branch first
